#pragma once

#include <cmath>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/learn/design/wants.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// How a tour walks. The defaults roam, which meets many sequences.
struct Gait {
  /// A run is cut short by chance, after this many steps on average, and more on a deep hypothesis.
  double mean_run = 40;
  /// The first round of planning may change a chance by this many nats. More makes a walk more direct.
  double stride = 1.5;
  /// A rare outcome that was seen less often than this is hardly counted on.
  double trusted_count = 0;
  /// An edge that was taken less often than the first of these is followed by so many random steps.
  std::uint64_t probed_count = 12;
  std::size_t probe_steps = 4;
  double longest_run = HUGE_VAL;
  /// Whether a run goes on after a step that the hypothesis lacks, from where that output usually leads.
  bool recovers = true;
};

/// A random walk on a hypothesis.
struct Tour {
  std::vector<double> share;      ///< By row: its chance among the inputs of its state.
  std::vector<double> stop;       ///< By state: the chance of a reset before each step.
  std::vector<double> frequency;  ///< By row: its share of all steps.
  double run_steps = 1;           ///< The mean length of a run, with its reset.
};

/// The walk on which so many steps, resets included, earn about the most.
Tour plan_tour(const Hypothesis& hypothesis, const Wants& wants, double steps, const Gait& gait);

/// Plays a tour. After a thin, doubtful or unknown edge it goes on for a few more random steps, since only
/// they show where that edge leads.
Strategy strategy_of(const Hypothesis& hypothesis, const Alphabet& alphabet, const Tour& tour,
                     const Gait& gait, Random& random);

}  // namespace assay
