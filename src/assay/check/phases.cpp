#include <algorithm>
#include <cmath>

#include "assay/check/operators.hpp"

namespace assay {
namespace {

/// The phase before the bound's start, in which a run must keep to `stay` until it gets the `later` values.
Phase waiting_phase(Problem problem, const Application& application, const TimedSolution& later,
                    double precision) {
  const StateSet& stay = application.labelling.atoms[0];
  problem.settled = complement(stay);
  for (const StateId state : problem.mdp->states())
    problem.payoff[state] = stay[state] ? later.upper[state] : problem.endless;
  const double duration = application.compiled.total_bound->least;
  Phase phase{.solution = solve_timed(problem, application.model.exit_rate, duration, precision),
              .settled = problem.settled};
  // The value is monotone and linear in the later ones, so it inherits the gap between their bounds.
  double share = 0;
  double amount = 0;
  for (const StateId state : problem.mdp->states()) {
    if (!stay[state] || later.upper[state] == 0) continue;
    const double gap = later.upper[state] - later.lower[state];
    if (gap < std::max(precision, default_precision) * 2 * later.lower[state]) {
      share = std::max(share, gap / later.upper[state]);
    } else {
      amount = std::max(amount, gap);
    }
  }
  for (const StateId state : problem.mdp->states()) {
    double& lower = phase.solution.lower[state];
    if (stay[state]) lower = std::max(lower * (1 - share - rounding_error(0)) - amount, 0.0);
  }
  return phase;
}

}  // namespace

std::vector<Phase> timed_phases(const Application& application, const std::vector<Start>& origins,
                                double precision, Event event, Wanted wanted) {
  const Compiled& compiled = application.compiled;
  const std::vector<double>& exit_rate = application.model.exit_rate;
  const TotalBound& bound = *compiled.total_bound;
  const double start = compiled.is_reward() ? 0 : std::max(bound.least, 0.0);
  Problem problem = compiled.is_reward() ? reward_problem(application) : until_problem(application, event);
  if (start == 0) problem.origins = origins;
  if (start > 0) precision /= 2;

  std::vector<Phase> phases(1, {.start = start, .settled = problem.settled});
  if (std::isfinite(bound.most)) {
    phases[0].solution = solve_timed(problem, exit_rate, bound.most - start, precision);
  } else {
    Solution solution = solve(problem, precision, wanted);
    phases[0].solution = {std::move(solution.lower), std::move(solution.upper)};
    phases[0].best = std::move(solution.best);
  }
  if (start == 0 && !(bound.is_strict && bound.least == 0)) return phases;
  problem.origins = origins;
  Phase waiting = waiting_phase(std::move(problem), application, phases[0].solution, precision);
  phases.push_back(std::move(waiting));
  return phases;
}

}  // namespace assay
