#pragma once

#include <vector>

#include "assay/learn/product.hpp"

namespace assay {

/// How the value of one strategy depends on the rows of a hypothesis, to first order (the delta method).
struct Influence {
  /// By row: the variance of the value, if the row had one sample and all others were known.
  std::vector<double> variance;
  /// By row: how often a run takes it.
  std::vector<double> visits;
  /// The mean length of a run, with its reset.
  double steps = 1;
  /// The objective's value under this strategy.
  double value = 0;
  /// What it would gain if each row had its own frequencies.
  double shift = 0;
  /// By row: its visits over its samples, if it is random and can settle the query.
  std::vector<double> settling_load;
};

/// Of the strategy that plays `solution`, under the objective's probabilities.
Influence influence(const Hypothesis& hypothesis, const Objective& objective, const Solution& solution);

/// The variance of the value, given how many samples each row has.
double total_variance(const Hypothesis& hypothesis, const Influence& influence);

}  // namespace assay
