#include "assay/parametric/design/planner.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "assay/mdp/graph.hpp"

namespace assay {
namespace {

/// Room for a few retries, beyond twice the way to the furthest parameter.
constexpr std::size_t spare_steps = 16;
/// A run may grow to this share of the campaign; it is planned on what was known before it.
constexpr std::size_t runs_per_campaign = 25;
/// Bounds the time of one pass of dynamic programming, unless the parameters lie deeper.
constexpr std::size_t most_transitions_planned = std::size_t{1} << 21U;
/// Breaks ties in favour of gaining now. A memoryless strategy would otherwise put it off for ever.
constexpr double impatience = 1e-6;
constexpr double rate_tolerance = 0.01;

}  // namespace

struct Planner::Program {
  std::vector<ChoiceId> choices;  ///< By time and then state; none where the run ends.
  double reward = 0;              ///< Expected in a run.
  double steps = 1;
};

Planner::Planner(const ParametricModel& model, const RowTally& tally, std::span<const double> values,
                 std::optional<std::uint32_t> run_length)
    : model_(model), mdp_(model.model.mdp), tally_(tally), has_run_length_(run_length.has_value()) {
  for (const FunctionId function : model.probability) probability_.push_back(values[function]);
  for (const ChoiceId choice : Indices<ChoiceId>{0, mdp_.choice_count()})
    input_.push_back(tally.input_of(choice));
  find_open_states();
  const std::size_t depth = depth_of_parameters();
  const std::size_t wanted = std::max(2 * depth + spare_steps, tally.steps() / runs_per_campaign);
  const std::size_t affordable =
      std::max(depth + spare_steps, most_transitions_planned / mdp_.transition_count());
  horizon_ = std::min({wanted, affordable, std::size_t{run_length.value_or(UINT32_MAX)}});
}

void Planner::find_open_states() {
  StateSet has_parameter(mdp_.state_count());
  for (const StateId state : mdp_.states()) {
    for (const ChoiceId choice : mdp_.choices(state)) {
      for (const std::size_t transition : mdp_.transitions(choice)) {
        if (!model_.functions[model_.probability[transition]].is_constant()) has_parameter[state] = true;
      }
    }
  }
  is_open_ = reach_possibly(mdp_, Predecessors(mdp_), StateSet(mdp_.state_count(), true), has_parameter,
                            Direction::maximum);
}

/// The fewest steps in which each of the model's probabilities can be met.
std::uint32_t Planner::depth_of_parameters() const {
  std::vector<std::uint32_t> depth(mdp_.state_count(), UINT32_MAX);
  std::vector<bool> is_met(model_.functions.size());
  std::vector<StateId> queue;
  for (const Start& start : model_.model.starts) depth[queue.emplace_back(start.state)] = 0;
  std::uint32_t deepest = 0;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t steps = depth[queue[next]] + 1;
    for (const ChoiceId choice : mdp_.choices(queue[next])) {
      for (const std::size_t transition : mdp_.transitions(choice)) {
        if (!is_met[model_.probability[transition]]) deepest = steps;
        is_met[model_.probability[transition]] = true;
        if (depth[mdp_.target[transition]] == UINT32_MAX)
          depth[queue.emplace_back(mdp_.target[transition])] = steps;
      }
    }
  }
  return deepest;
}

Planner::Program Planner::solve(std::span<const double> rewards, double step_price, bool may_stop) const {
  struct Prospect {
    double reward = 0;
    double steps = 0;
  };
  Program program{std::vector<ChoiceId>(horizon_ * mdp_.state_count())};
  std::vector<Prospect> later(mdp_.state_count());
  std::vector<Prospect> now(mdp_.state_count());
  for (std::size_t time = horizon_; time-- > 0; later.swap(now)) {
    for (const StateId state : mdp_.states()) {
      double best = may_stop ? 0 : -std::numeric_limits<double>::infinity();
      now[state] = {};
      for (const ChoiceId choice : mdp_.choices(state)) {
        if (!input_[choice].exists() || (!may_stop && !is_open_[state])) continue;
        Prospect prospect{rewards[choice], 1};
        for (const std::size_t transition : mdp_.transitions(choice)) {
          prospect.reward +=
              probability_[transition] * later[mdp_.target[transition]].reward * (1 - impatience);
          prospect.steps += probability_[transition] * later[mdp_.target[transition]].steps;
        }
        if (prospect.reward - step_price * prospect.steps <= best) continue;
        best = prospect.reward - step_price * prospect.steps;
        now[state] = prospect;
        program.choices[time * mdp_.state_count() + state] = choice;
      }
    }
  }
  const double share = 1 / static_cast<double>(model_.model.starts.size());
  for (const Start& start : model_.model.starts) {
    program.reward += share * later[start.state].reward;
    program.steps += share * later[start.state].steps;
  }
  return program;
}

/// Charging each step the last program's rate gives a better one, until the best (Dinkelbach, 1967).
std::optional<Route> Planner::richest(std::span<const double> rewards) const {
  Program program = solve(rewards, 0, true);
  if (!(program.reward > 0)) return std::nullopt;
  for (double rate = 0; program.reward / program.steps > rate * (1 + rate_tolerance);) {
    rate = program.reward / program.steps;
    program = solve(rewards, rate, true);
  }
  Strategy strategy = tally_.follower();
  for (const StateId state : mdp_.states()) {
    ChoiceId before;
    for (std::uint32_t time = 0; time < horizon_; ++time) {
      const ChoiceId choice = program.choices[time * mdp_.state_count() + state];
      if (choice == std::exchange(before, choice)) continue;
      Strategy::Rule& rule = strategy.memories[state].rules.emplace_back(time);
      if (choice.exists()) rule.inputs = {input_[choice]};
    }
  }
  return route(std::move(strategy), program.steps);
}

std::optional<Route> Planner::memoryless(std::span<const double> gains) const {
  const Program program = solve(gains, 0, false);
  if (!(program.reward > 0) || !leads_to_gain(program.choices, gains)) return std::nullopt;
  Strategy strategy = tally_.follower();
  for (const StateId state : mdp_.states()) {
    ChoiceId choice = program.choices[state];
    if (!choice.exists() && has_run_length_) choice = mdp_.choices(state)[0];
    if (choice.exists() && input_[choice].exists())
      strategy.memories[state].rules.push_back({0, {input_[choice]}});
  }
  return route(std::move(strategy), has_run_length_ ? horizon_ + 1 : program.steps);
}

bool Planner::leads_to_gain(std::span<const ChoiceId> choices, std::span<const double> gains) const {
  StateSet is_reached(mdp_.state_count());
  std::vector<StateId> stack;
  for (const Start& start : model_.model.starts) stack.push_back(start.state);
  while (!stack.empty()) {
    const ChoiceId choice = choices[stack.back()];
    stack.pop_back();
    if (!choice.exists()) continue;
    if (gains[choice] > 0) return true;
    for (const std::size_t transition : mdp_.transitions(choice)) {
      if (!is_reached[mdp_.target[transition]]) stack.push_back(mdp_.target[transition]);
      is_reached[mdp_.target[transition]] = true;
    }
  }
  return false;
}

std::optional<Route> Planner::at_random() const {
  if (std::ranges::none_of(model_.model.starts,
                           [&](const Start& start) -> bool { return is_open_[start.state]; })) {
    return std::nullopt;
  }
  Strategy strategy = tally_.follower();
  for (const StateId state : mdp_.states()) {
    if (!is_open_[state]) continue;
    Strategy::Rule& rule = strategy.memories[state].rules.emplace_back(0);
    for (const ChoiceId choice : mdp_.choices(state)) {
      if (input_[choice].exists()) rule.inputs.push_back(input_[choice]);
    }
  }
  return route(std::move(strategy), horizon_ + 1);
}

/// A strategy is lost only at an output in a spelling that is new, and knows it from the next plan on.
Route Planner::route(Strategy strategy, double expected_steps) const {
  return {{.strategy = std::make_shared<Strategy>(std::move(strategy)),
           .max_steps = horizon_,
           .steps_when_lost = 1},
          expected_steps};
}

}  // namespace assay
