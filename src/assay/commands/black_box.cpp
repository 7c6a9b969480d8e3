#include "assay/commands/black_box.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <filesystem>
#include <ranges>

#include "assay/check/monitor.hpp"
#include "assay/check/query.hpp"
#include "assay/commands/reading.hpp"
#include "assay/commands/systems.hpp"
#include "assay/language/property.hpp"
#include "assay/learn/alergia/alergia.hpp"
#include "assay/learn/design/early_end.hpp"
#include "assay/learn/design/tree_gain.hpp"
#include "assay/learn/recorded.hpp"
#include "assay/learn/seen.hpp"

namespace assay {
namespace {

Ends chosen_ends(const CampaignOptions& options) {
  const std::vector<std::string>& files = options.records.files;
  const auto is_log = [](const std::string& file) {
    std::error_code ignored;
    return std::filesystem::exists(file + ".stakes", ignored);
  };
  if (options.ends == "cut") return Ends::cut;
  if (options.ends.empty())
    return !files.empty() && std::ranges::all_of(files, is_log) ? Ends::cut : Ends::unstated;
  if (options.ends != "complete")
    throw InputError("[[--ends]] is complete or cut, not `" + options.ends + "`");
  if (options.system.names_one())
    throw InputError("[[--ends complete]] is for recorded runs alone: a live system shows where it ends");
  if (const auto log = std::ranges::find_if(files, is_log); log != files.end())
    throw InputError("[[--ends complete]]: " + *log + " is a log, and its campaign cut the runs short");
  return Ends::complete;
}

/// The property with the meaning that it has on a model with rates. A black box shows time only as a
/// measurement, which serves for bounds and for its own total.
Property in_time(Property property, const RewardRules& rewards) {
  const Expression& top = *property.tree;
  if (!is_quantitative(top.op)) return property;
  const Expression& path = *top.operands[0];
  if (top.op == Op::probability && path.op != Op::long_run) {
    property.tree = resolve_in_time(property.tree);
    return property;
  }
  const bool adds_time =
      top.name == time_measure && rewards.empty() && !(path.details && path.details->last_step);
  if (path.op != Op::long_run && (adds_time || path.bounds_total())) return property;
  throw InputError(
      top.where, R"(the model has rates but is played as a black box, where this would count steps and not )"
                 R"(time. Use check or [[--model]], or ask for the expected time as R{"time"})");
}

/// `G ms<=50` reads like a limit on each step, but the reset breaks it by reporting no `ms`.
std::vector<std::string> decided_by_lack(const Questions& questions, const Run& run,
                                         const Alphabet& alphabet) {
  std::vector<std::string> doubts;
  for (const auto& query : questions.queries) {
    if (query->has_nested_operators()) continue;
    for (const std::string& name : query->variables()) {
      const auto measure = find_measure(alphabet.measures, name);
      if (!measure || run.measured.empty() || !std::isnan(run.measured_at(0)[*measure])) continue;
      Monitor monitor(*query, nullptr, alphabet.measures);
      const auto is_decided_with = [&](double number) {
        auto measured = std::ranges::to<std::vector>(run.measured_at(0));
        measured[*measure] = number;
        monitor.reset(alphabet.outputs[run.initial], measured);
        return monitor.is_decided();
      };
      if (!is_decided_with(NAN) || std::ranges::all_of(std::array{-DBL_MAX, 0.0, DBL_MAX}, is_decided_with))
        continue;
      doubts.push_back(
          fmt::format("a run's first output has no {0}, so no comparison with it is true there, and that "
                      "alone decides {1}. "
                      "For a limit on each step, write !({0}>50) in place of {0}<=50.",
                      name, query->text()));
    }
  }
  return doubts;
}

}  // namespace

Questions read_questions(const CampaignOptions& options) {
  Constants constants = parse_constants(options.constants);
  const RewardRules rewards(options.properties.rewards);
  Questions questions{.labels = options.labels};
  for (const Property& property : read_property_options(options.properties, constants)) {
    questions.queries.push_back(std::make_shared<const Query>(
        plays_in_time(options.system) ? in_time(property, rewards) : property, rewards));
  }
  if (!constants.empty() && options.system.simulate.empty()) {
    throw InputError("[[--const]]: no model or property file has a constant " + constants.begin()->first);
  }
  return questions;
}

Expectations expectations_of(const Questions& questions) {
  Expectations expectations{.doubts = std::bind_front(decided_by_lack, questions)};
  for (const auto& query : questions.queries) {
    expectations.labels.append_range(query->labels());
    expectations.variables.append_range(query->variables());
    if (query->is_reward() || !query->has_objective())
      expectations.variables.append_range(query->rewards().names());
  }
  return expectations;
}

std::unique_ptr<Merger> pooling_merger(const CampaignOptions& options, Reviews reviews) {
  if (options.epsilon && options.merge != "hoeffding")
    throw InputError("[[--epsilon]] goes with [[--merge hoeffding]]");
  if (options.merge == "evidence") return evidence_merger(reviews);
  if (options.merge == "hoeffding") return hoeffding_merger(options.epsilon.value_or(default_epsilon));
  throw InputError("[[--merge]] is evidence or hoeffding, not `" + options.merge + "`");
}

std::unique_ptr<Merger> chosen_merger(const CampaignOptions& options, Reviews reviews) {
  return options.system.names_one() ? pooling_merger(options, reviews)
                                    : keeping_outputs_apart(pooling_merger(options, reviews));
}

std::unique_ptr<Design> chosen_design(const CampaignOptions& options, const Questions& questions) {
  const Absorbing absorbing(options.absorbing);
  const auto ending_early = [&](std::unique_ptr<Design> design) {
    return options.absorbing.empty() ? std::move(design) : ending_when_absorbed(std::move(design), absorbing);
  };
  if (options.design == "auto") return ending_early(auto_design(questions));
  if (options.design == "random") return ending_early(random_design());
  if (options.design == "tree-gain") return tree_gain_design(absorbing);
  throw InputError("without [[--model]], [[--design]] is auto, random or tree-gain, not `" + options.design +
                   "`");
}

Method with_ends_read(const CampaignOptions& options, Method method) {
  const Ends ends = chosen_ends(options);
  method.expectations.labels.append_range(options.absorbing);
  if (options.system.names_one()) return method;
  method.make_inquiry = [&options, ends, inner = method.make_inquiry](const Alphabet& alphabet,
                                                                      const Terms& terms) {
    return on_recorded_runs([inner, terms](const Alphabet& read) { return inner(read, terms); }, alphabet,
                            ends, Absorbing(options.absorbing));
  };
  return method;
}

}  // namespace assay
