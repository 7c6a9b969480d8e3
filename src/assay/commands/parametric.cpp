#include "assay/commands/parametric.hpp"

#include <algorithm>

#include "assay/base/files.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/commands/commands.hpp"
#include "assay/commands/reading.hpp"
#include "assay/commands/saving.hpp"
#include "assay/commands/session.hpp"
#include "assay/commands/threads.hpp"
#include "assay/commands/workloads.hpp"
#include "assay/parametric/feasible_set.hpp"
#include "assay/parametric/induced.hpp"
#include "assay/parametric/inference/prior_text.hpp"
#include "assay/parametric/parametric.hpp"

namespace assay {
namespace {

void add_workload(ParametricTask& task, const WorkloadOptions& options,
                  std::span<const std::string> observed) {
  const Model& model = task.model->model;
  if (chosen_workload(options).is_recorded)
    throw InputError("beside a model with parameters, give [[--workload]] weights or a saved strategy");
  const Strategy workload = workload_for(model, options, {});
  if (!observed.empty() && workload.alphabet.outputs.size() > 1)
    throw InputError("with [[--observe]], [[--workload]] cannot depend on the outputs: give it weights");
  if (bounds_input_rewards(model, task.properties))
    throw InputError("under a workload, a model with parameters takes no bound on rewards that inputs earn");
  task.induced = std::make_shared<ParametricModel>(induced_model(*task.model, workload));
  task.workload = options.text;
}

ParametricTask read_task(const std::string& path, const PropertyOptions& properties,
                         const CommonOptions& options, std::span<const std::string> observed = {}) {
  if (format_by_name(path).value_or(ModelFormat::prism) != ModelFormat::prism) {
    throw InputError(path + ": a model with parameters must be in PRISM's language");
  }
  if (!properties.rewards.empty())
    throw InputError("[[--reward]] is for black boxes; put rewards in the model");
  Constants constants = parse_constants(options.constants);
  ParametricTask task{.properties = read_property_options(properties, constants)};
  if (task.properties.empty())
    throw InputError(R"(give a property, such as `P<=0.05 [ F "lost" ]`, with [[--property]])");
  const Source source = *read_text(path);
  const Model outline = outline_model(source, constants);
  for (const Property& property : task.properties) resolve(property.tree, outline);
  task.model = std::make_shared<ParametricModel>(build_parametric_model(source, constants));
  if (options.workload.names_one()) add_workload(task, options.workload, observed);
  return task;
}

void warn_of_misleading_options(const VerifyOptions& options, std::vector<std::string> model_inputs) {
  if (options.merge != VerifyOptions().merge || options.epsilon || !options.absorbing.empty() ||
      !options.ends.empty())
    options.callbacks.warn(
        "[[--merge]], [[--epsilon]], [[--absorbing]] and [[--ends]] have no effect beside [[--model]]");
  const std::vector<std::string>& given = options.system.inputs;
  std::erase_if(model_inputs, [&](const std::string& input) { return std::ranges::contains(given, input); });
  if (given.empty() || model_inputs.empty()) return;
  options.callbacks.warn("[[--inputs]] leaves out `" + abridged(joined(model_inputs, "`, `")) +
                         "`: no run will test that part of the model, but the verdict still covers it");
}

}  // namespace

Method parametric_method(VerifyOptions& options) {
  if (options.no_reset)
    throw InputError("[[--no-reset]] is for black boxes; with [[--model]], assay chooses when to reset");
  ParametricTask task = read_task(options.model, options.properties, options, options.observe);
  task.priors = options.priors;
  require_rate_ranges(*task.model, parse_priors(task.priors, task.model->parameters));
  if (task.model->model.is_timed() && !find_measure(parse_measures(options.measures), time_measure))
    options.measures.emplace_back(time_measure);
  task.observed = options.observe;
  task.design = options.design;
  task.stop = options.stop;
  task.wants_picture = !options.save.report.empty();
  const Expectations expectations{.inputs = task.model->model.alphabet.inputs.names(),
                                  .outputs_are_known = true};
  warn_of_misleading_options(options, expectations.inputs);
  return {expectations, [task](const Alphabet& alphabet, const Terms& terms) {
            return parametric_inquiry(task, alphabet, terms);
          }};
}

Findings regions(const RegionsOptions& options) {
  const double unknown_share = options.precision.value_or(default_unknown_share);
  if (!(unknown_share > 0 && unknown_share < 1)) {
    throw InputError("[[--precision]] must lie between 0 and 1, such as 0.001");
  }
  check_savable(options.save, {options.model, options.properties.file});
  const auto limit = limit_threads(options.threads);
  const ParametricTask task = read_task(options.model, options.properties, options);
  if (task.properties.size() > 1) throw InputError("regions takes one property at a time");
  const StatedPrior stated = parse_priors(options.priors, task.model->parameters);
  if (!stated.simplices.empty())
    throw InputError("regions takes only ranges in [[--prior]], such as a=0.2..0.8");
  require_rate_ranges(*task.model, stated);
  const ParameterSpace space(task.induced ? *task.induced : *task.model, stated.ranges);
  const Property& property = task.properties.front();
  Findings findings{.results = {{.property = property.text, .name = property.name}},
                    .regions = feasible_set(space, property, unknown_share),
                    .notes = range_notes(space)};
  findings.workload = task.workload;
  if (findings.regions->volume.unknown > unknown_share) {
    findings.notes.emplace_back(
        "Splitting reached its limit of work. Narrow the ranges with [[--prior]], or fix parameters with "
        "[[--const]].");
  }
  save_findings(findings, options);
  return findings;
}

}  // namespace assay
