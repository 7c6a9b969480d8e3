#include "assay/commands/workloads.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/check/compiled.hpp"
#include "assay/commands/black_box.hpp"
#include "assay/language/property.hpp"
#include "assay/workload/induced_chain.hpp"
#include "assay/workload/stitching.hpp"

namespace assay {
namespace {

/// A counted verdict needs no model. One is learned unasked only where that takes no time to speak of.
constexpr std::size_t most_steps_for_unasked_model = 20'000;

bool has_reward_bound(const Expr& tree) {
  return (tree->details && tree->details->clock == Clock::reward) ||
         std::ranges::any_of(tree->operands, has_reward_bound);
}

}  // namespace

Workload chosen_workload(const WorkloadOptions& options) {
  if (options.choose) return {.choose = options.choose, .text = options.text};
  return parse_workload(options.text.empty() ? "uniform" : options.text);
}

bool needs_counting(const Query& query, const Alphabet& alphabet) {
  const auto is_measure = [&](const std::string& name) {
    return find_measure(alphabet.measures, name).has_value();
  };
  return !query.has_objective() || query.compiled().total_bound ||
         std::ranges::any_of(query.variables(), is_measure) ||
         !query.rewards().among(alphabet.measures).empty();
}

void require_no_counting(const Questions& questions, const Alphabet& alphabet) {
  for (const auto& query : questions.queries) {
    if (!needs_counting(*query, alphabet)) continue;
    throw InputError("the value of " + query->text() +
                     " depends on the inputs: say how they are picked, as in [[--workload uniform]] or "
                     "[[--workload recorded]]. For the worst inputs, verify a threshold.");
  }
}

Strategy workload_for(const Model& model, const WorkloadOptions& options, const TestRuns& recorded) {
  const Workload workload = chosen_workload(options);
  if (workload.strategy) return *workload.strategy;
  if (workload.choose) return tabulated_workload(workload, model);
  RecordedInputs inputs;
  for (const Run& run : recorded.runs) inputs.add(run.initial, run.steps);
  return inputs.strategy(recorded.alphabet);
}

bool bounds_input_rewards(const Model& model, std::span<const Property> properties) {
  const auto is_earned_by_choices = [](const Rewards& rewards) { return !rewards.of_choice.empty(); };
  return std::ranges::any_of(model.rewards, is_earned_by_choices) &&
         std::ranges::any_of(properties, has_reward_bound, &Property::tree);
}

std::shared_ptr<const Model> chain_for(const Model& model, std::span<const Property> properties,
                                       const CheckOptions& options, const TestRuns& recorded) {
  const bool needs_inputs =
      !RewardRules(options.properties.rewards).inputs().empty() || bounds_input_rewards(model, properties);
  // A state that knows its next input is worth something else than one that does not.
  const auto asks_of_states = [](const Expr& tree) {
    return tree->op == Op::filter || std::ranges::any_of(tree->operands, has_operators);
  };
  if (needs_inputs &&
      (model.starts_are_alternatives || std::ranges::any_of(properties, asks_of_states, &Property::tree))) {
    throw InputError(
        "under a workload, a reward for an input can be bounded, or given with [[--reward]], only where the "
        "model "
        "has one initial state and no property has a filter or an operator inside another");
  }
  const Strategy workload = workload_for(model, options.workload, recorded);
  return std::make_shared<const Model>(
      induced_chain(model, workload, needs_inputs ? Drawn::ahead : Drawn::in_the_step).model);
}

void check_workload_options(const CampaignOptions& options, const Questions& questions,
                            const Alphabet& alphabet) {
  for (const auto& query : questions.queries) {
    const std::optional<TotalBound>& bound = query->compiled().total_bound;
    if (!bound || find_measure(alphabet.measures, bound->name)) continue;
    if (!bound->is_time && !options.properties.rewards.empty()) continue;
    throw InputError(fmt::format("{} adds up {}, which is no measurement: declare it with [[--measure {}]]",
                                 query->text(), bound->name, bound->name));
  }
  if (!options.no_reset) return;
  if (!options.system.names_one()) throw InputError("[[--no-reset]] is for a live system");
  if (options.run_length) throw InputError("[[--no-reset]] makes one run, so leave out [[--run-length]]");
  if (options.system.jobs > 1) throw InputError("[[--no-reset]] makes one run, so leave out [[--jobs]]");
  if (!options.workload.names_one() && alphabet.inputs.size() > 1) {
    throw InputError(
        "[[--no-reset]] needs a [[--workload]], such as uniform: without resets, a search for the worst "
        "inputs "
        "could not undo what it has tried");
  }
}

std::unique_ptr<Inquiry> workload_inquiry(const CampaignOptions& options, const Alphabet& alphabet,
                                          const Questions& questions, const Terms& terms,
                                          CountingSettings settings) {
  settings.workload = chosen_workload(options.workload);
  settings.no_reset = options.no_reset;
  settings.can_model = [&alphabet, gives_verdicts = settings.gives_verdicts](const Query& query) {
    // The model has one input, so it cannot tell which of the real ones earned a reward.
    const bool rewards_inputs = !query.rewards().inputs().empty() && alphabet.inputs.size() > 1;
    return !needs_counting(query, alphabet) && !rewards_inputs &&
           !(gives_verdicts && query.has_nested_operators());
  };
  if (settings.gives_verdicts && options.save.model.empty() && options.save.report.empty())
    settings.most_learned_steps = most_steps_for_unasked_model;
  if (terms.has_system || settings.workload.is_recorded || alphabet.inputs.size() <= 1)
    return counting_inquiry(alphabet, questions, terms, std::move(settings));
  return stitching_inquiry(alphabet, questions, terms, std::move(settings), chosen_merger(options));
}

}  // namespace assay
