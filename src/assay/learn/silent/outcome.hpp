#pragma once

#include "assay/learn/posterior/value_estimate.hpp"
#include "assay/learn/silent/contenders.hpp"

namespace assay {

struct RaceOutcome {
  ValueEstimate estimate;
  std::size_t winner = 0;  ///< Its index among the contenders.
};

/// Moves the hypothesis's `estimate` to what the best contender earned, as far as the runs tell. An interval
/// reaches so many standard `deviations` to either side, and no less far than it did, as the runs show
/// nothing of unseen outcomes and untried inputs.
/// Where the silent steps fork, the graph may be right, and only the end towards the optimum moves.
RaceOutcome outcome_of(const Race& race, const Query& query, ValueEstimate estimate, double deviations);

}  // namespace assay
