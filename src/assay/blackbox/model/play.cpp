#include "assay/blackbox/model/play.hpp"

#include <algorithm>
#include <cmath>

#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/model/measured.hpp"
#include "assay/learn/product.hpp"

namespace assay::blackbox {
namespace {

/// The chain that a policy without a clock makes of the product.
Objective chain_of(const ProductMdp& product, const Solution& policy, const Mdp& mdp) {
  const Objective& objective = product.objective;
  Objective chain{.direction = objective.direction,
                  .settled = objective.settled,
                  .payoff = objective.payoff,
                  .must_settle = objective.must_settle};
  for (const StateId state : mdp.states()) {
    for (const std::size_t at : mdp.transitions(policy.best[state]))
      chain.mdp.add_transition(mdp.target[at], mdp.probability[at]);
    chain.mdp.end_choice();
    chain.mdp.end_state();
    if (!objective.reward.empty()) chain.reward.push_back(objective.reward[policy.best[state]]);
  }
  return chain;
}

Policy until_over(const ProductMdp& product, const Play& play) {
  return [&](StateId state, std::uint32_t time) {
    return is_over(product, play.values, state, time) ? ChoiceId() : play.policy.choice(state, time);
  };
}

bool nears_deadline(const ProductMdp& product, StateId state) {
  if (!product.deadline) return false;
  for (const std::size_t at : product.mdp().transitions(product.best.best[state])) {
    if (product.deadline->total[product.mdp().target[at]] > product.deadline->total[state]) return true;
  }
  return false;
}

/// Whether its measurements alone settle a step or a reset: another with the same output leaves the run open.
/// A strategy sees only the output, so it must go on. `outcome(at)` gives the output and the state.
bool is_settled_unseen(const ProductMdp& product, std::size_t own, Indices<std::size_t> others,
                       auto outcome) {
  const auto [output, state] = outcome(own);
  if (!product.objective.settled[state]) return false;
  for (const std::size_t other : others) {
    if (outcome(other).first == output && !product.objective.settled[outcome(other).second]) return true;
  }
  return false;
}

}  // namespace

ValueFunction values_of(const ProductMdp& product, const Solution& policy, const Mdp& mdp) {
  if (const auto horizon = product.objective.horizon) {
    return evaluate({mdp, *horizon, product.reward, product.payoff}, [&](StateId state, std::uint32_t time) {
      return product.objective.settled[state] ? ChoiceId() : policy.choice(state, time);
    });
  }
  ValueFunction values(mdp.state_count(), 0);
  const Solution solution = solve(chain_of(product, policy, mdp));
  for (const StateId state : mdp.states()) values.at(0)[state] = product.gain(solution.value(state));
  return values;
}

Play::Play(const ProductMdp& product, Solution policy, const Mdp& mdp, std::span<const Start> starts)
    : policy(std::move(policy)),
      values(values_of(product, this->policy, mdp)),
      gain(values.after_reset(starts)),
      occupancy(occupancy_of(mdp, starts, until_over(product, *this),
                             product.objective.horizon.value_or(2 * longest_search))) {}

bool is_over(const ProductMdp& product, const ValueFunction& values, StateId state, std::size_t time) {
  const Objective& objective = product.objective;
  if (objective.settled[state] || (objective.horizon && time >= *objective.horizon)) return true;
  const double gain = values.at(time)[state];
  // A run that is sure to miss its deadline goes on until it has.
  if (gain == product.range.upper && nears_deadline(product, state)) return false;
  return gain ==
         (objective.horizon ? product.range.lower : product.gain(objective.must_settle ? INFINITY : 0));
}

double gain_within(std::uint32_t steps, const ProductMdp& product, const Play& play) {
  const std::span<const Start> starts = product.objective.starts;
  const auto payoff = [&](StateId state, std::uint32_t time) {
    return is_over(product, play.values, state, time) ? play.values.at(time)[state] : product.range.lower;
  };
  const Occupancy occupancy = occupancy_of(product.mdp(), starts, until_over(product, play), steps);
  return gradient_of(product.mdp(), starts, occupancy, product.reward, payoff).value;
}

Strategy strategy_of(const ProductMdp& product, const Alphabet& alphabet, const Policy& policy,
                     std::uint32_t last_time) {
  const Mdp& mdp = product.mdp();
  const Interface shown = interface_of(product.hypothesis, product.objective);
  Interface interface = shown;
  interface.output = [&](std::size_t transition) {
    const ChoiceId choice(std::ranges::upper_bound(mdp.first_transition, transition) -
                          mdp.first_transition.begin() - 1);
    const auto outcome = [&](std::size_t at) { return std::pair(shown.output(at), mdp.target[at]); };
    return is_settled_unseen(product, transition, mdp.transitions(choice), outcome)
               ? OutputId()
               : shown.output(transition);
  };
  std::vector<Start> starts = product.objective.starts;
  const auto outcome = [&](std::size_t at) { return std::pair(shown.first_output(at), starts[at].state); };
  for (std::size_t start = 0; start < starts.size(); ++start) {
    if (is_settled_unseen(product, start, {0, starts.size()}, outcome)) starts[start].probability = 0;
  }
  Strategy strategy = assemble_strategy(mdp, starts, interface, [&](StateId state) {
                        return rules_of(policy, state, last_time);
                      }).strategy;
  strategy.alphabet = alphabet;
  return strategy;
}

Strategy strategy_of(const ProductMdp& product, const Alphabet& alphabet, const Play& play, Until until) {
  if (product.deadline) return deadline_strategy(product, alphabet, play.policy);
  const auto policy = [&](StateId state, std::uint32_t time) {
    const double gain = play.values.at(time)[state];
    if (time == product.objective.horizon) return ChoiceId();
    if (product.is_dead_end[state])
      return until != Until::over && gain > product.range.lower ? product.mdp().choices(state)[0]
                                                                : ChoiceId();
    const bool lingers =
        until == Until::lost && gain == product.range.upper && !product.objective.settled[state];
    return is_over(product, play.values, state, time) && !lingers ? ChoiceId()
                                                                  : play.policy.choice(state, time);
  };
  return strategy_of(product, alphabet, policy, product.objective.horizon.value_or(0));
}

Scores::Scores(const ProductMdp& product, const ValueFunction& values, double extreme)
    : of_transition(product.mdp().transition_count()), variance(product.mdp().choice_count()) {
  const Mdp& mdp = product.mdp();
  for (const StateId state : mdp.states()) {
    // With a horizon, outcomes matter most to a run that gets here as soon as it can.
    const double* const next = values.at(std::size_t{product.depth[state]} + 1);
    for (const ChoiceId choice : mdp.choices(state)) {
      const double mean = expectation(mdp, choice, next);
      const double rounding = 1e-9 * product.span();
      if (std::abs(extreme - mean) < rounding) continue;
      for (const std::size_t at : mdp.transitions(choice)) {
        if (std::abs(next[mdp.target[at]] - mean) < rounding) continue;
        of_transition[at] = std::min((next[mdp.target[at]] - mean) / (extreme - mean), 1.0);
        variance[choice] += mdp.probability[at] * of_transition[at] * of_transition[at];
      }
    }
  }
}

}  // namespace assay::blackbox
