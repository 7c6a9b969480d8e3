#pragma once

#include "assay/learn/product.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// How much more the best strategy earned on its own runs than the hypothesis says.
struct Residual {
  double mean = 0;
  /// What that would be if the graph were right, as the objective's probabilities are not the frequencies.
  double expected = 0;
  /// Of the value that the runs give alone.
  double variance = 0;
  /// The part of that which the hypothesis shares, as its probabilities come from the same runs.
  double shared_variance = 0;
  /// The chance of coming to a state and time from which no run went on with the strategy.
  double unplayed = 0;
  /// The part of that where the runs did something else, and did not just end.
  double strayed = 0;
  /// The share of all runs that a typical one stands for, at the time when that is greatest.
  double run_share = 0;
};

/// The doubly robust estimate of the property's value, less the hypothesis's own: along each run, for as long
/// as its inputs were about the best, it adds up how much better each step turned out than expected. So it
/// holds even if the graph merges states that differ, and it is 0 where no run played the strategy.
Residual residual_of(const Hypothesis& hypothesis, const RunStore& runs, const Objective& objective,
                     const Solution& solution);

}  // namespace assay
