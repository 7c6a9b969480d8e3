#include "assay/parametric/design/planner.hpp"

#include <algorithm>
#include <cmath>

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
constexpr double patience = 1 - 1e-6;
/// A costly reset is worth putting off for this many times its cost.
constexpr double steps_per_reset_cost = 20;
constexpr double rate_tolerance = 0.01;

/// The fewest steps in which each of the model's probabilities can be met.
std::size_t depth_of_parameters(const ParametricModel& model) {
  const Mdp& mdp = model.model.mdp;
  std::vector<std::uint32_t> depth(mdp.state_count(), UINT32_MAX);
  std::vector<bool> is_met(model.functions.size());
  std::vector<StateId> queue;
  for (const Start& start : model.model.starts) depth[queue.emplace_back(start.state)] = 0;
  std::uint32_t deepest = 0;
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t steps = depth[queue[next]] + 1;
    for (const ChoiceId choice : mdp.choices(queue[next])) {
      for (const std::size_t transition : mdp.transitions(choice)) {
        if (!is_met[intensities(model)[transition]]) deepest = steps;
        is_met[intensities(model)[transition]] = true;
        if (depth[mdp.target[transition]] == UINT32_MAX)
          depth[queue.emplace_back(mdp.target[transition])] = steps;
      }
    }
  }
  return deepest;
}

ObservedMdp mean_mdp(const Study& study) {
  if (study.tally().can_lose_track()) return belief_mdp(study, study.mean_values(), study.mean_values());
  const ParametricModel& model = study.model();
  ObservedMdp observed{model.model.mdp, model.model.starts};
  for (Start& start : observed.starts) start.probability = 1 / static_cast<double>(observed.starts.size());
  for (std::size_t transition = 0; transition < model.probability.size(); ++transition)
    observed.mdp.probability[transition] = study.mean_values()[model.probability[transition]];
  for (const StateId state : observed.mdp.states()) {
    observed.shown.push_back(study.observer().shown(state));
    for (const ChoiceId choice : observed.mdp.choices(state))
      observed.input.push_back(study.observer().input(choice));
  }
  return observed;
}

StateSet can_meet_parameter(const ParametricModel& model) {
  const Mdp& mdp = model.model.mdp;
  StateSet has_parameter(mdp.state_count());
  for (const StateId state : mdp.states()) {
    for (const ChoiceId choice : mdp.choices(state)) {
      for (const std::size_t transition : mdp.transitions(choice)) {
        if (!model.functions[intensities(model)[transition]].is_constant()) has_parameter[state] = true;
      }
    }
  }
  return reach_possibly(mdp, Predecessors(mdp), StateSet(mdp.state_count(), true), has_parameter,
                        Direction::maximum);
}

}  // namespace

Planner::Planner(const Study& study) : Planner(study, mean_mdp(study)) {}

Planner::Planner(const Study& study, ObservedMdp observed)
    : study_(study),
      mdp_(std::move(observed.mdp)),
      starts_(std::move(observed.starts)),
      input_(std::move(observed.input)),
      shown_(std::move(observed.shown)),
      is_open_(study.tally().can_lose_track() ? StateSet(mdp_.state_count(), true)
                                              : can_meet_parameter(study.model())) {
  const std::size_t depth = depth_of_parameters(study.model());
  const auto for_reset =
      static_cast<std::size_t>(steps_per_reset_cost * std::clamp(study.terms().costs.reset - 1, 0.0, 1e6));
  const std::size_t wanted =
      std::max(2 * depth + spare_steps + for_reset, study.tally().steps() / runs_per_campaign);
  const std::size_t affordable =
      std::max(depth + spare_steps, most_transitions_planned / (mdp_.transition_count() + 1));
  horizon_ = std::min({wanted, affordable, std::size_t{study.terms().run_length.value_or(UINT32_MAX)}});
}

Planner::Program Planner::solve(std::span<const double> rewards, double step_price, Stopping stopping) const {
  std::vector<double> net(rewards.size(), -HUGE_VAL);
  for (const StateId state : mdp_.states()) {
    for (const ChoiceId choice : mdp_.choices(state)) {
      if (input_[choice].exists() && (stopping == Stopping::at_will || is_open_[state]))
        net[choice] = rewards[choice] - step_price;
    }
  }
  Program program{maximise({mdp_, horizon_, net, {}, patience}, stopping)};
  const auto total = [&](std::span<const double> by_choice) {
    return evaluate({mdp_, horizon_, by_choice}, std::cref(program.plan)).after_reset(starts_);
  };
  program.reward = total(rewards);
  program.steps = total(std::vector(rewards.size(), 1.0));
  return program;
}

/// Charging each step the last program's rate gives a better one, until the best (Dinkelbach, 1967).
std::optional<Route> Planner::richest(std::span<const double> rewards) const {
  Program program = solve(rewards, 0, Stopping::at_will);
  if (!(program.reward > 0)) return std::nullopt;
  const auto rate_of = [&](const Program& one) {
    return one.reward / (study_.terms().costs.reset + one.steps);
  };
  for (double rate = 0; rate_of(program) > rate * (1 + rate_tolerance);) {
    rate = rate_of(program);
    // With free resets the best program earns just its price, and ties with the one that does nothing.
    Program next = solve(rewards, rate, Stopping::at_will);
    if (next.reward > 0) program = std::move(next);
  }
  return route([&](StateId state) { return rules_of(std::cref(program.plan), state, horizon_ - 1); },
               program.steps);
}

std::optional<Route> Planner::memoryless(std::span<const double> gains) const {
  const Program program = solve(gains, 0, Stopping::at_horizon);
  const bool plays_to_end = study_.terms().run_length.has_value();
  bool leads_to_gain = false;
  const Route found = route(
      [&](StateId state) -> std::vector<ChoiceRule> {
        ChoiceId choice = program.plan(state, 0);
        if (!choice.exists() && plays_to_end) choice = mdp_.choices(state)[0];
        if (!choice.exists() || !input_[choice].exists()) return {};
        leads_to_gain = leads_to_gain || gains[choice] > 0;
        return {{0, {choice}}};
      },
      plays_to_end ? horizon_ : program.steps);
  return program.reward > 0 && leads_to_gain ? std::optional(found) : std::nullopt;
}

std::optional<Route> Planner::at_random() const {
  if (std::ranges::none_of(starts_, [&](const Start& start) -> bool { return is_open_[start.state]; }))
    return std::nullopt;
  return route(
      [&](StateId state) {
        ChoiceRule rule;
        for (const ChoiceId choice : mdp_.choices(state)) {
          if (is_open_[state] && input_[choice].exists()) rule.choices.push_back(choice);
        }
        return std::vector{rule};
      },
      horizon_);
}

/// A strategy is lost only at an output in a spelling that is new, and knows it from the next plan on.
Route Planner::route(const std::function<std::vector<ChoiceRule>(StateId)>& rules, double steps) const {
  const Observer& observer = study_.observer();
  const Interface interface{[&](ChoiceId choice) { return input_[choice]; },
                            [&](std::size_t transition) { return shown_[mdp_.target[transition]]; },
                            [&](std::size_t start) { return shown_[starts_[start].state]; }};
  Assembled assembled = assemble_strategy(mdp_, starts_, interface, rules);
  return {{.strategy = std::make_shared<Strategy>(observer.spelled(std::move(assembled.strategy))),
           .max_steps = horizon_,
           .steps_when_lost = 1},
          1 + steps,
          std::move(assembled.state)};
}

}  // namespace assay
