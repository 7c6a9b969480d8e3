#pragma once

#include <span>
#include <vector>

#include "assay/mdp/solver/problem.hpp"

namespace assay {

struct TimedSolution {
  /// From this time until the state's next switch, `choice` is the best.
  struct Switch {
    StateId state;
    double from_time = 0;
    ChoiceId choice;
  };

  std::vector<double> lower;
  std::vector<double> upper;
  /// For the unsettled states that take no time, latest first. Each has one at time 0.
  std::vector<Switch> switches;
};

/// The values of `problem` in continuous time, with `duration` in the place of its horizon. `exit_rate` is as
/// in `Model`, and a reward is what one visit earns on average. A strategy may look at the clock.
TimedSolution solve_timed(const Problem& problem, std::span<const double> exit_rate, double duration,
                          double precision);

}  // namespace assay
