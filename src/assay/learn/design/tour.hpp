#pragma once

#include <vector>

#include "assay/base/random.hpp"
#include "assay/learn/hypothesis.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// What more samples are worth: the next one of a row earns `weight / (have + taken)^power`.
struct Wants {
  std::vector<double> weight;  ///< By row.
  std::vector<double> have;    ///< By row; positive.
  int power = 1;
  /// A run is cut short by chance, after this many steps on average, and more on a deep hypothesis.
  double mean_run = 40;
};

/// A random walk on a hypothesis.
struct Tour {
  std::vector<double> share;  ///< By row: its chance among the inputs of its state.
  std::vector<double> stop;   ///< By state: the chance of a reset before each step.
  double run_steps = 1;       ///< The mean length of a run, with its reset.
};

/// The walk on which so many steps, resets included, earn about the most.
Tour plan_tour(const Hypothesis& hypothesis, const Wants& wants, double steps);

/// Plays a tour. After a thin, doubtful or unknown edge it goes on for a few more random steps, since only
/// they show where that edge leads.
Strategy strategy_of(const Hypothesis& hypothesis, const Alphabet& alphabet, const Tour& tour,
                     Random& random);

}  // namespace assay
