#include "assay/workload/steering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "assay/campaign/stake_book.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/language/property.hpp"
#include "assay/learn/product.hpp"
#include "assay/mdp/induction.hpp"

namespace assay {
namespace {

/// Plain counting shows a commoner failure soon enough.
constexpr double most_steered_risk = 0.02;
/// An input is rare if equal weights would send it this many times as often.
constexpr double least_rarity = 4;
/// Exploring may take this share of the steps of plain counting, and a start of this share of the least that
/// a `holds` takes, up to a limit.
constexpr double exploring_share = 0.1;
constexpr double opening_share = 0.03;
constexpr double most_opening_steps = 3000;
/// Learning costs far more than counting, so it ends here.
constexpr std::size_t most_learned_steps = 60'000;
constexpr double relearning_growth = 1.5;
constexpr std::size_t least_learned_steps = 300;
/// Of each step's chances, this much stays with the workload, in case the model is wrong.
constexpr double defensive_share = 0.1;
constexpr std::uint32_t most_steering_rules = 32;
constexpr std::uint32_t most_steering_horizon = 1000;
constexpr std::size_t runs_to_judge_proposal = 40;
constexpr std::string_view failure_output = "!failure";

double tolerated_risk(const Query& query) {
  return query.threshold()->is_upper ? query.threshold()->value : 1 - query.threshold()->value;
}

double chance_among(const Strategy::Rule& rule, InputId input, const std::vector<InputId>& refused) {
  double own = 0;
  double total = 0;
  for (std::size_t at = 0; at < rule.inputs.size(); ++at) {
    if (rule.inputs[at] == input) own += rule.weight(at);
    if (!std::ranges::contains(refused, rule.inputs[at])) total += rule.weight(at);
  }
  return own / total;
}

/// The chance of a failure under the workload, in the product of a hypothesis and a formula.
class Risk {
 public:
  Risk(const Hypothesis& hypothesis, const Objective& objective, const Strategy::Rule& usual,
       bool fails_if_met, std::uint32_t horizon)
      : hypothesis_(hypothesis), objective_(objective), usual_(usual) {
    const Mdp& mdp = objective.mdp;
    Mdp& chain = chain_;
    std::vector<double> payoff;
    for (const StateId state : mdp.states()) {
      double total = 0;
      for (const ChoiceId choice : mdp.choices(state)) total += weight(choice);
      for (const ChoiceId choice : mdp.choices(state)) {
        if (weight(choice) == 0) continue;
        for (const std::size_t at : mdp.transitions(choice))
          chain.add_transition(mdp.target[at], weight(choice) / total * mdp.probability[at]);
      }
      if (total == 0) chain.add_transition(state, 1);
      chain.end_choice();
      chain.end_state();
      payoff.push_back(fails_if_met != objective.complemented ? objective.payoff[state]
                                                              : 1 - objective.payoff[state]);
    }
    values_ = evaluate({.mdp = chain, .horizon = horizon, .payoff = payoff},
                       [](StateId state, std::uint32_t) { return ChoiceId(state); });
  }

  double after_reset() const { return values_.after_reset(objective_.starts); }

  /// With no bound on steps.
  double eventually(bool fails_if_met) const {
    Objective mixed = objective_;
    mixed.mdp = chain_;
    const double value = property_value(mixed, solve(mixed)).middle();
    return fails_if_met ? value : 1 - value;
  }

  InputId input(ChoiceId choice) const {
    const ChoiceId row = objective_.model_choice[choice];
    return row.exists() ? hypothesis_.input_of(row) : InputId();
  }

  /// The workload's chances, given that the run will fail.
  Strategy::Rule tilted(StateId state, std::uint32_t time) const {
    Strategy::Rule rule{time, usual_.inputs, std::vector<double>(usual_.inputs.size())};
    for (const ChoiceId choice : objective_.mdp.choices(state)) {
      const auto place = std::ranges::find(rule.inputs, input(choice));
      if (place == rule.inputs.end()) continue;
      rule.weights[place - rule.inputs.begin()] =
          weight(choice) * expectation(objective_.mdp, choice, values_.at(time + 1));
    }
    const double total = std::reduce(rule.weights.begin(), rule.weights.end());
    for (std::size_t at = 0; at < rule.weights.size(); ++at) {
      const double aimed = total > 0 ? rule.weights[at] / total : 0;
      rule.weights[at] =
          (1 - defensive_share) * aimed + defensive_share * chance_among(usual_, rule.inputs[at], {});
    }
    return rule;
  }

 private:
  double weight(ChoiceId choice) const { return chance_among(usual_, input(choice), {}); }

  const Hypothesis& hypothesis_;
  const Objective& objective_;
  const Strategy::Rule& usual_;
  Mdp chain_;
  ValueFunction values_;
};

}  // namespace

bool Steering::suits(const Query& query, const Strategy& workload) {
  if (query.is_reward() || workload.memories.size() > 1 || workload.memories[0].rules.size() > 1)
    return false;
  const Strategy::Rule& rule = workload.memories[0].rules[0];
  return !rule.weights.empty() && std::ranges::any_of(rule.inputs, [&](InputId input) {
    return least_rarity * chance_among(rule, input, {}) * rule.inputs.size() <= 1;
  });
}

bool Steering::is_rare_failure(const Query& query) {
  return tolerated_risk(query) <= most_steered_risk;
}

Steering::Steering(const Query& query, const Alphabet& alphabet, const Strategy& workload,
                   std::uint32_t horizon)
    : query_(query),
      alphabet_(alphabet),
      usual_(workload.memories[0].rules[0]),
      horizon_(std::min(horizon, most_steering_horizon)),
      tolerated_risk_(tolerated_risk(query)),
      seen_{},
      learner_(seen_) {
  seen_.inputs = alphabet.inputs;
  seen_.measures = alphabet.measures;
  const auto is_measure = [&](const std::string& name) { return find_measure(alphabet.measures, name); };
  if (!query.has_objective() ||
      std::ranges::any_of(query.variables(), [&](auto& name) { return !!is_measure(name); }))
    stand_in_.emplace(parse_property(fmt::format("P<=0 [ F \"{}\" ]", failure_output)));
  Strategy explorer = workload;
  std::ranges::fill(explorer.memories[0].rules[0].weights, 1);
  explorer_ = std::make_shared<const Strategy>(std::move(explorer));
}

void Steering::learn_from(RunView run, const Judgement& judgement, bool has_failed,
                          std::optional<double> weight) {
  if (weight) {
    ++steered_runs_;
    steered_risk_ += has_failed ? *weight : 0;
  }
  if (run.died || learner_.runs().step_count() > most_learned_steps) return;
  const auto own = [&](OutputId output) { return seen_.outputs.intern(alphabet_.outputs[output]); };
  Run seen{own(run.initial)};
  for (const auto [input, output] : run.steps.first(judgement.steps))
    seen.steps.push_back({input, own(output)});
  if (has_failed && stand_in_ && !seen.steps.empty() && seen.steps.back().output != disabled_output)
    seen.steps.back().output = seen_.outputs.intern(failure_output);
  learner_.add(seen);
  if (has_failed) ++failures_;
  const std::size_t steps = learner_.runs().step_count();
  const bool has_grown =
      steps >= relearning_growth * steps_at_proposal_ || failures_ >= 4 * failures_at_proposal_;
  if (failures_ > 0 && steps >= least_learned_steps && has_grown) propose();
}

void Steering::propose() {
  steps_at_proposal_ = learner_.runs().step_count();
  failures_at_proposal_ = failures_;
  const Query& query = stand_in_ ? *stand_in_ : query_;
  const Hypothesis& hypothesis = learner_.hypothesis();
  const Objective objective = objective_on(hypothesis, seen_, query);
  const Risk risk(hypothesis, objective, usual_, query.threshold()->is_upper, horizon_);
  const Mdp& mdp = objective.mdp;

  Strategy strategy{.alphabet = seen_, .start = std::vector<MemoryId>(seen_.outputs.size())};
  for (std::size_t at = 0; at < objective.starts.size(); ++at)
    strategy.start[hypothesis.starts[at].output] = MemoryId(objective.starts[at].state);
  const std::uint32_t stride = horizon_ / most_steering_rules + 1;
  for (const StateId state : mdp.states()) {
    Strategy::Memory& memory = strategy.memories.emplace_back();
    for (std::uint32_t time = 0; time == 0 || time < horizon_; time += stride)
      memory.rules.push_back(risk.tilted(state, time));
    for (const ChoiceId choice : mdp.choices(state)) {
      for (const std::size_t at : mdp.transitions(choice)) {
        const std::uint32_t edge = objective.model_transition[at];
        if (edge == Objective::no_transition) continue;
        memory.edges.push_back(
            {{risk.input(choice), hypothesis.edges[edge].output}, MemoryId(mdp.target[at])});
      }
    }
    std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
  }
  strategy.otherwise = MemoryId(strategy.memories.size());
  strategy.memories.push_back({.rules = {usual_}});

  Fingerprint fingerprint;
  fingerprint.add(strategy_json(strategy));
  proposals_.push_back({std::make_shared<const Strategy>(std::move(strategy)), fingerprint.digest >> 16U});
  predicted_risk_ = risk.after_reset();
  eventual_risk_ = query_.steps_to_decide() ? predicted_risk_ : risk.eventually(query.threshold()->is_upper);
  steered_runs_ = 0;
  steered_risk_ = 0;
}

const Steering::Proposal* Steering::promising() const {
  const double risk =
      steered_runs_ < runs_to_judge_proposal ? predicted_risk_ : steered_risk_ / steered_runs_;
  return !proposals_.empty() && risk > tolerated_risk_ ? &proposals_.back() : nullptr;
}

bool Steering::would_explore(std::size_t explored, std::size_t counted) const {
  const double least_to_hold = 3 * (horizon_ + 1) / tolerated_risk_;
  const double opening = query_.steps_to_decide()
                             ? std::min(opening_share * least_to_hold, most_opening_steps)
                             : most_opening_steps;
  return learner_.runs().step_count() <= most_learned_steps && explored < opening + exploring_share * counted;
}

std::optional<double> Steering::weight_of(RunView run, std::uint32_t steps, std::uint64_t key) const {
  const auto proposal = std::ranges::find(proposals_, key, &Proposal::key);
  if (proposal == proposals_.end()) return std::nullopt;
  const Strategy& strategy = *proposal->strategy;
  const auto own = [&](OutputId output) { return strategy.alphabet.outputs.find(alphabet_.outputs[output]); };
  MemoryId memory = strategy.after_reset(own(run.initial));
  std::uint32_t time = 0;
  std::vector<InputId> refused;
  double weight = 1;
  const auto weigh = [&](InputId input) {
    weight *=
        chance_among(usual_, input, refused) / chance_among(*strategy.rule_at(memory, time), input, refused);
  };
  for (const auto [input, output] : run.steps.first(steps)) {
    weigh(input);
    refused.push_back(input);
    if (output == disabled_output) continue;
    refused.clear();
    memory = strategy.after(memory, {input, own(output)});
    ++time;
  }
  if (steps == run.steps.size() && run.unanswered.exists()) weigh(run.unanswered);
  return weight;
}

}  // namespace assay
