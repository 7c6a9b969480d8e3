#include "assay/mdp/timed.hpp"

#include <algorithm>

#include "assay/mdp/transient/solvers.hpp"

namespace assay {
namespace {

/// Where a run can earn anything, or lose anything.
StateSet states_at_stake(const TimedProblem& timed) {
  const Problem& problem = timed.problem;
  const Mdp& mdp = *problem.mdp;
  StateSet through(mdp.state_count());
  StateSet pays(mdp.state_count());
  ChoiceSet earns(problem.reward.size());
  for (const StateId state : mdp.states()) {
    const bool is_instant = timed.exit_rate[state] == 0 && !problem.settled[state];
    through[state] = is_instant || (timed.duration > 0 && !problem.settled[state]);
    pays[state] = !is_instant && problem.payoff[state] != 0;
  }
  for (std::size_t choice = 0; choice < earns.size(); ++choice) earns[choice] = problem.reward[choice] != 0;
  const Direction direction = problem.is_signed() ? Direction::maximum : problem.direction;
  return reach_possibly(mdp, Predecessors(mdp), through, pays, direction, earns);
}

}  // namespace

TimedSolution solve_timed(const Problem& problem, std::span<const double> exit_rate, double duration,
                          double precision) {
  TimedProblem timed{problem, exit_rate, duration, precision};
  timed.at_stake = states_at_stake(timed);
  TimedSolution solution{problem.payoff, problem.payoff};
  if (precision == qualitative) {
    for (const StateId state : problem.mdp->states()) {
      if (problem.settled[state]) continue;
      solution.lower[state] = 0;
      solution.upper[state] = problem.ceiling();
    }
  } else if (std::ranges::contains(exit_rate, 0)) {
    solution = solve_automaton(timed);
  } else if (duration > 0) {
    solution = solve_chain(timed);
  }
  const double floor = problem.is_signed() ? -infinity : 0;
  for (const StateId state : problem.mdp->states()) {
    solution.lower[state] = timed.at_stake[state] ? std::max(solution.lower[state], floor) : 0;
    solution.upper[state] = timed.at_stake[state] ? std::min(solution.upper[state], problem.ceiling()) : 0;
  }
  return solution;
}

}  // namespace assay
