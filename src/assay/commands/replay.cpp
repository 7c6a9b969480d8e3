#include "assay/workload/replay.hpp"

#include <algorithm>

#include "assay/base/files.hpp"
#include "assay/check/batch/point_checker.hpp"
#include "assay/check/compiled.hpp"
#include "assay/commands/commands.hpp"
#include "assay/commands/reading.hpp"
#include "assay/commands/saving.hpp"
#include "assay/commands/session.hpp"
#include "assay/commands/systems.hpp"
#include "assay/formats/models.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/language/build.hpp"
#include "assay/language/built_in_labels.hpp"
#include "assay/model/output.hpp"
#include "assay/model/strategy_clock.hpp"

namespace assay {
namespace {

/// The model of `--model`, which may have parameters. That of `--simulate` is the system's secret.
std::optional<ParametricModel> lent_model(const std::string& path, const Constants& constants) {
  if (path.empty()) return std::nullopt;
  if (model_format(path) == ModelFormat::prism) {
    ParametricModel lent = build_parametric_model(*read_text(path), constants);
    if (!lent.parameters.empty()) return lent;
  }
  return ParametricModel{.model = read_played_model(path, constants, "")};
}

/// Reward structures and inner operators cannot be read from outputs.
void require_judgeable(const Expression& top, bool uses_reward_structure,
                       const std::optional<ParametricModel>& lent) {
  const bool is_nested = std::ranges::any_of(top.operands, has_operators);
  if (!lent && is_nested) {
    throw InputError(
        top.where, "outputs do not show the operators inside this formula: give the model with [[--model]]");
  }
  if (!lent && uses_reward_structure) {
    throw InputError(
        top.where,
        "outputs do not show these rewards: give the model that has them with [[--model]], or say "
        "what earns them with [[--reward]]");
  }
  if (lent && lent->model.has_parameters &&
      (is_nested || (uses_reward_structure && has_parametric_rewards(*lent)))) {
    throw InputError(
        top.where,
        "judging a run by this takes the values of the model's parameters: give them with [[--const]]");
  }
}

/// A label such as `"deadlock"` is a set of a model's states, and shows in none of their outputs.
void require_shown_labels(const Query& query, const Strategy& strategy) {
  for (const std::string& label : query.labels()) {
    const auto shows = [&](const std::string& output) { return shows_label(output, label); };
    if (is_built_in_label(label) && std::ranges::none_of(strategy.alphabet.outputs.names(), shows))
      throw InputError("outputs do not show the label \"" + label + "\": give the model with [[--model]]");
  }
}

}  // namespace

Findings replay(const ReplayOptions& given) {
  ReplayOptions options = given;
  read_files(options);
  if (options.runs == 0) throw InputError("[[--runs]] must be at least 1");
  if (!options.system.names_one())
    throw InputError("name a system with [[--run]], [[--connect]] or [[--simulate]]");
  check_savable(options.save, {options.strategy, options.model, options.log});
  const auto strategy = std::make_shared<Strategy>(
      options.given_strategy ? *options.given_strategy : parse_strategy(read_text(options.strategy)));
  CampaignOptions campaign{ExperimentOptions(options)};
  const std::vector<Measure> declared = parse_measures(options.measures);
  for (const Measure& measure : strategy->alphabet.measures) {
    if (!find_measure(declared, measure.name)) campaign.measures.push_back(measure.name);
  }
  strategy->alphabet.measures = parse_measures(campaign.measures);
  Constants constants = parse_constants(options.constants);
  std::vector<Property> properties = read_property_options(options.properties, constants);
  const bool uses_own_property = properties.empty();
  if (uses_own_property && strategy->property.empty())
    throw InputError("the strategy names no property: give one with [[--property]]");
  if (uses_own_property) properties.push_back(parse_property(strategy->property));
  const bool is_in_time =
      plays_in_time(options.system) || (strategy->tick > 0 && clock_measure(*strategy) == time_measure);
  for (Property& property : properties) {
    if (is_in_time && options.model.empty() && !options.given_model)
      property.tree = resolve_in_time(property.tree);
  }
  const RewardRules rewards(options.properties.rewards.empty() ? strategy->rewards
                                                               : options.properties.rewards);

  const std::optional<ParametricModel> lent = options.given_model
                                                  ? ParametricModel{.model = *options.given_model}
                                                  : lent_model(options.model, constants);
  const Model* const context = lent ? &lent->model : nullptr;

  Expectations expectations{.inputs = strategy->alphabet.inputs.names(), .outputs_are_known = true};
  std::vector<std::pair<Query, bool>> queries;  // And whether each is the strategy's own.
  for (const Property& property : properties) {
    const Expr shown = lent ? resolve_for_outputs(property.tree, lent->model) : resolve(property.tree);
    const bool is_same = uses_own_property || to_text(shown) == strategy->property;
    const bool is_own = is_same && rewards.texts() == strategy->rewards;
    // In another property and with no model, `R{"delay"}` is short for `--reward delay`.
    const Expression& top = *property.tree;
    require_judgeable(top,
                      top.op == Op::reward && !top.details->counts_time && rewards.empty() &&
                          (is_own || lent || top.name.empty()),
                      lent);
    const Query query(property, rewards, context);
    if (!lent) require_shown_labels(query, *strategy);
    queries.emplace_back(query, is_own);
    // What the strategy's own property names is no typo, however rarely it shows.
    if (is_own || lent) continue;
    expectations.labels.append_range(query.labels());
    expectations.variables.append_range(query.variables());
    expectations.variables.append_range(query.rewards().names());
  }
  campaign.system.inputs.clear();  // The strategy's ids must stay as they are.
  const auto make_inquiry = [&](const Alphabet& alphabet, const Terms& terms) {
    std::vector<Tally> tallies;
    tallies.reserve(queries.size());
    for (const auto& [query, is_own] : queries) {
      // A strategy's own property is what it was made for, and no requirement that the user has put.
      const Purpose purpose{options.confidence, !uses_own_property && query.threshold()};
      tallies.emplace_back(query, context, alphabet.measures, is_own, purpose);
    }
    return replay_inquiry(alphabet, terms, strategy, std::move(tallies), options.runs);
  };
  return run_session(campaign, {expectations, make_inquiry});
}

}  // namespace assay
