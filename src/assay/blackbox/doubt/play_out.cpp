#include "assay/blackbox/doubt/play_out.hpp"

#include <cmath>
#include <utility>

namespace assay {
namespace {

/// Runs are followed until no more than this share of them is still going, or for this many steps.
constexpr double negligible_share = 1e-4;
constexpr std::uint32_t longest_followed = 2000;

/// The chain that a policy without a clock makes of the game.
Objective chain_of(const Game& game, const Solution& policy, const Chances& chances) {
  Objective chain{.direction = game.objective.direction,
                  .settled = game.objective.settled,
                  .payoff = game.objective.payoff,
                  .must_settle = game.objective.must_settle};
  for (const StateId state : game.mdp().states()) {
    const ChoiceId choice = policy.best[state];
    for (const std::size_t transition : game.mdp().transitions(choice)) {
      chain.mdp.add_transition(game.mdp().target[transition], chances.of_transition[transition]);
    }
    chain.mdp.end_choice();
    chain.mdp.end_state();
    if (!game.objective.reward.empty()) chain.reward.push_back(game.objective.reward[choice]);
  }
  return chain;
}

}  // namespace

Chances observed_chances(const Game& game) {
  Chances chances{.of_transition = game.mdp().probability};
  for (const Start& start : game.objective.starts) chances.of_start.push_back(start.probability);
  return chances;
}

Prospects::Prospects(const Game& game, const Solution& policy, const Chances& chances)
    : state_count_(game.mdp().state_count()),
      last_time_(game.objective.horizon.value_or(0)),
      gains_((last_time_ + 1) * state_count_) {
  if (game.objective.horizon) {
    for (std::size_t time = last_time_ + 1; time-- > 0;) {
      for (const StateId state : game.mdp().states()) {
        gains_[time * state_count_ + state] =
            time == last_time_ || game.objective.settled[state]
                ? game.payoff(state)
                : gain_of(game, policy.choice(state, time), chances.of_transition, at(time + 1));
      }
    }
  } else {
    const Solution solution = solve(chain_of(game, policy, chances));
    for (const StateId state : game.mdp().states()) gains_[state] = game.gain(solution.value(state));
  }
  for (std::size_t start = 0; start < chances.of_start.size(); ++start) {
    total_ += chances.of_start[start] * gains_[game.objective.starts[start].state];
  }
}

bool is_over(const Game& game, const Prospects& prospects, StateId state, std::size_t time) {
  const Objective& objective = game.objective;
  if (objective.settled[state] || (objective.horizon && time >= *objective.horizon)) return true;
  const double gain = prospects.at(time)[state];
  if (objective.horizon) return gain == game.range.lower;
  return gain == game.gain(objective.must_settle ? INFINITY : 0);
}

double gain_within(std::uint32_t steps, const Game& game, const Solution& policy,
                   const Prospects& prospects) {
  steps = std::min(steps, game.objective.horizon.value_or(longest_followed));
  std::vector<double> now(game.mdp().state_count());
  std::vector<double> later(now.size());
  for (std::size_t time = steps + 1; time-- > 0; now.swap(later)) {
    for (const StateId state : game.mdp().states()) {
      if (is_over(game, prospects, state, time)) {
        now[state] = prospects.at(time)[state];
      } else {
        now[state] = time == steps
                         ? game.range.lower
                         : gain_of(game, policy.choice(state, time), game.mdp().probability, later.data());
      }
    }
  }
  double total = 0;
  for (const Start& start : game.objective.starts) total += start.probability * later[start.state];
  return total;
}

Traffic traffic(const Game& game, const Solution& policy, const Chances& chances,
                const Prospects& prospects) {
  const Mdp& mdp = game.mdp();
  Traffic traffic{std::vector<double>(mdp.choice_count()), std::vector<double>(mdp.transition_count())};
  std::vector<double> now(mdp.state_count());
  std::vector<double> later(mdp.state_count());
  for (std::size_t start = 0; start < chances.of_start.size(); ++start) {
    now[game.objective.starts[start].state] += chances.of_start[start];
  }
  for (std::uint32_t time = 0; time < game.objective.horizon.value_or(longest_followed); ++time) {
    double going = 0;
    const double* const next = prospects.at(time + 1);
    for (const StateId state : mdp.states()) {
      const double share = std::exchange(now[state], 0);
      if (share == 0 || is_over(game, prospects, state, time)) continue;
      going += share;
      const ChoiceId choice = policy.choice(state, time);
      traffic.visits[choice] += share;
      for (const std::size_t transition : mdp.transitions(choice)) {
        traffic.slope[transition] += share * next[mdp.target[transition]];
        later[mdp.target[transition]] += share * chances.of_transition[transition];
      }
    }
    if (going <= negligible_share) break;
    traffic.steps += going;
    traffic.longest = time + 1;
    now.swap(later);
  }
  return traffic;
}

}  // namespace assay
