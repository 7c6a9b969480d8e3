#pragma once

#include <optional>
#include <span>
#include <vector>

#include "assay/mdp/solver/elimination.hpp"

namespace assay {

/// An end component's numbers, as in `Recurrent`.
template <class Number>
struct GainEquations {
  const Mdp& graph;
  std::span<const Number> probability;
  std::span<const Number> reward;
  std::span<const Number> duration;

  /// What a visit earns, counting the change in `bias`.
  Number residual(StateId state, ChoiceId choice, const std::vector<Number>& bias) const {
    Number sum = reward[choice];
    for (const std::size_t transition : graph.transitions(choice)) {
      sum += probability[transition] * (bias[graph.target[transition]] - bias[state]);
    }
    return sum;
  }
};

template <class Number>
struct GainAndBias {
  Number gain;
  std::vector<Number> bias;  ///< By state: how much more it earns in all than the reference state.
};

/// Leaves `policy` with one recurrent class, which has a `preferred` state if any has. Returns a state that
/// it visits often.
StateId make_unichain(const Mdp& mdp, const StateSet& preferred, std::vector<ChoiceId>& policy);

/// By the reward and the time until the policy is next in `reference`.
template <class Number>
std::optional<GainAndBias<Number>> evaluate_gain(const GainEquations<Number>& equations,
                                                 const std::vector<ChoiceId>& policy, StateId reference,
                                                 Effort& effort) {
  const Mdp& mdp = equations.graph;
  Mdp chain;
  EquationsIn<Number> cycle{.graph = chain};
  std::vector<ChoiceId> only;
  for (const StateId state : mdp.states()) {
    for (const std::size_t transition : mdp.transitions(policy[state])) {
      const StateId target = mdp.target[transition];
      chain.add_transition(target == reference ? StateId(mdp.state_count()) : target, 1);
      cycle.probability.push_back(equations.probability[transition]);
    }
    chain.end_choice();
    chain.end_state();
    cycle.gain.push_back(equations.reward[policy[state]]);
    only.emplace_back(state);
  }
  chain.end_state();
  std::optional<std::vector<Number>> bias = Elimination<Number>(cycle, only, effort).values();
  if (!bias) return std::nullopt;
  cycle.gain.assign(equations.duration.begin(), equations.duration.end());
  const std::optional<std::vector<Number>> time = Elimination<Number>(cycle, only, effort).values();
  if (!time) return std::nullopt;
  const Number gain = (*bias)[reference] / (*time)[reference];
  for (const StateId state : mdp.states()) (*bias)[state] -= gain * (*time)[state];
  (*bias)[reference] = 0;
  return GainAndBias<Number>{gain, *std::move(bias)};
}

/// Improves `policy` until no choice is better by the share `margin` of the biases involved (Howard, 1960).
/// Nothing if the effort runs out.
template <class Number>
std::optional<GainAndBias<Number>> maximise_gain(const GainEquations<Number>& equations,
                                                 std::vector<ChoiceId>& policy, const Number& margin,
                                                 Effort& effort) {
  const Mdp& mdp = equations.graph;
  // A class that an improvement has closed gains more than the class before it.
  StateSet changed(mdp.state_count());
  while (true) {
    const StateId reference = make_unichain(mdp, changed, policy);
    effort.spend(mdp.transition_count());
    std::optional<GainAndBias<Number>> found = evaluate_gain(equations, policy, reference, effort);
    if (!found) return found;
    changed.assign(changed.size(), false);
    for (const StateId state : mdp.states()) {
      if (mdp.choices(state).size() == 1) continue;
      using std::abs;
      Number best = equations.residual(state, policy[state], found->bias);
      best += margin * (abs(best) + abs(found->bias[state]) + abs(equations.reward[policy[state]]));
      for (const ChoiceId choice : mdp.choices(state)) {
        Number offer = equations.residual(state, choice, found->bias);
        if (offer <= best) continue;
        best = std::move(offer);
        policy[state] = choice;
        changed[state] = true;
      }
    }
    if (!std::ranges::contains(changed, true)) return found;
  }
}

}  // namespace assay
