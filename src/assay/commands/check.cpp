#include "assay/check/check.hpp"

#include <algorithm>

#include "assay/base/files.hpp"
#include "assay/base/stopping.hpp"
#include "assay/check/likelihood.hpp"
#include "assay/commands/commands.hpp"
#include "assay/commands/reading.hpp"
#include "assay/commands/saving.hpp"
#include "assay/commands/test_runs.hpp"
#include "assay/commands/threads.hpp"
#include "assay/commands/workloads.hpp"
#include "assay/formats/models.hpp"

namespace assay {
namespace {

/// A strategy takes a second solution, so larger models get one only on request.
constexpr std::size_t max_transitions_for_free_strategy = 20'000;

CheckSettings settings_of(const CheckOptions& options) {
  const double precision = options.precision.value_or(default_precision);
  if (!(precision > 0 && precision < 1))
    throw InputError("[[--precision]] must lie between 0 and 1, such as 1e-9");
  return {precision, RewardRules(options.properties.rewards)};
}

Result result_of(const Property& property, const Answer& answer) {
  Result result{
      .property = property.text, .name = property.name, .threshold = answer.threshold, .truth = answer.truth};
  if (answer.value) result.estimate = {*answer.value, answer.bounds.lower, answer.bounds.upper};
  for (const std::string& note : answer.notes) result.reason += result.reason.empty() ? note : ' ' + note;
  return result;
}

void add_strategy(Result& result, std::optional<Controller> controller) {
  if (!controller) return;
  result.strategy = std::make_shared<const Strategy>(std::move(controller->strategy));
  result.example_run = std::move(controller->example_run);
  if (controller->sees_states) return;
  result.reason += result.reason.empty() ? "" : " ";
  result.reason +=
      "Different states can follow one input with the same output. The value supposes that they can be told "
      "apart; the strategy takes them for the likeliest, and may miss that value.";
}

/// A large model gets only the strategy that is saved: that of the first property that fails, or else the
/// first.
void add_strategies(Findings& findings, const std::vector<Property>& properties,
                    const CheckOptions& options) {
  const Model& model = *findings.model;
  const bool is_small = model.mdp.transition_count() <= max_transitions_for_free_strategy;
  if (options.save.strategy.empty() && (!is_small || model.is_chain)) return;
  const auto add = [&](std::size_t at) {
    add_strategy(findings.results[at], extreme_controller(model, properties[at], settings_of(options)));
    return findings.results[at].strategy != nullptr;
  };
  for (const bool takes_failures : {true, false}) {
    for (std::size_t at = 0; at < properties.size(); ++at) {
      if ((findings.results[at].truth == false) == takes_failures && add(at) && !is_small) return;
    }
  }
}

}  // namespace

Findings check(const CheckOptions& options) {
  std::vector<std::string> sources = options.test.files;
  sources.insert(sources.end(), {options.model, options.properties.file});
  check_savable(options.save, sources);
  const auto limit = limit_threads(options.threads);
  const CheckSettings settings = settings_of(options);
  Constants constants = parse_constants(options.constants);
  const std::vector<Property> properties = read_property_options(options.properties, constants);
  if (!constants.empty() && (options.given_model || model_format(options.model) != ModelFormat::prism))
    throw InputError((options.given_model ? "the model" : options.model) +
                     " has no constants for [[--const]] to set");
  const TestRuns test = read_test_runs(options.test, options.callbacks);
  const auto model = options.given_model
                         ? options.given_model
                         : std::make_shared<const Model>(read_played_model(options.model, constants, ""));
  Findings findings{.model = model, .workload = options.workload.text};
  if (options.workload.names_one()) findings.model = chain_for(*model, properties, options, test);
  for (const Property& property : properties) {
    findings.results.push_back(result_of(property, check(*findings.model, property, settings)));
  }
  if (!options.workload.names_one()) add_strategies(findings, properties, options);
  if (!test.runs.empty()) findings.fit = fit_of(*model, test);
  stop_if_asked();
  save_findings(findings, options);
  return findings;
}

}  // namespace assay
