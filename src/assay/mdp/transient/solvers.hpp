#pragma once

#include "assay/mdp/timed.hpp"

namespace assay {

struct TimedProblem {
  const Problem& problem;
  std::span<const double> exit_rate;
  double duration = 0;
  double precision = 0;
  StateSet at_stake;  ///< The others are worth exactly 0.
};

/// Every state has rates.
TimedSolution solve_chain(const TimedProblem& timed);
TimedSolution solve_automaton(const TimedProblem& timed);

}  // namespace assay
