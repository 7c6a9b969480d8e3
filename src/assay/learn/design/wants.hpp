#pragma once

#include <span>
#include <vector>

#include "assay/learn/hypothesis.hpp"

namespace assay {

/// What more samples are worth: the next one of a row earns `weight / (have + taken)^power`.
struct Wants {
  std::vector<double> weight;  ///< By row.
  std::vector<double> have;    ///< By row; positive.
  int power = 1;

  double next_sample(std::size_t row, double taken) const {
    const double samples = have[row] + taken;
    return weight[row] / (power == 1 ? samples : samples * samples);
  }
  /// About what so many steps earn, if each row has its `frequency` among them.
  double earned(std::span<const double> frequency, double steps) const;
};

/// Lowers a variance, to which a row with one sample adds its `weight`.
Wants wanting_precision(const Hypothesis& hypothesis, std::vector<double> weight);

/// Each row wants an equal share of the budget, so that a row that costs more to reach gets fewer samples.
Wants wanting_everything(const Hypothesis& hypothesis);

/// Untried rows come first. The others want a little too, which leads the planning down long paths.
Wants wanting_untried(const Hypothesis& hypothesis);

/// Most of the budget goes in equal shares to the outputs: rows that all time out alike hide little.
Wants wanting_novelty(const Hypothesis& hypothesis, std::size_t output_count);

}  // namespace assay
