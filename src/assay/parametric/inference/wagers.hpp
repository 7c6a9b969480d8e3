#pragma once

#include <array>
#include <span>
#include <vector>

#include "assay/parametric/inference/affine_box.hpp"
#include "assay/parametric/inference/contrast.hpp"
#include "assay/parametric/inference/tally.hpp"

namespace assay {

/// Bets on a property's truth, placed on transitions before they are seen. At any parameter point, a bettor's
/// wealth is a supermartingale if that point is the truth, so great wealth is evidence against it.
///
/// With a weight w for each outcome of a row, seeing o multiplies the wealth by w(o) exp(1 - m), where m is
/// the mean of w at the point; its own mean is m exp(1 - m), at most 1. The weights lean across the threshold
/// and nowhere else, so directions in the parameter space that do not matter cost no evidence.
class Wagers {
 public:
  Wagers(std::size_t function_count, bool truth);

  /// Sets the weights for the transitions to come. `counts` are those that were bet on so far.
  void aim(const Contrast& contrast, const FunctionCounts& counts);
  /// Settles the bets on the transitions that `counts` has gained since the last call.
  void settle(const FunctionCounts& counts);

  /// The logarithm of the mean wealth at a point where the functions have `values`.
  double log_wealth(std::span<const double> values) const;
  /// At most the least on a box.
  double least_log_wealth(const AffineBox& box) const;

 private:
  /// Each bettor stakes half of what the one before does, which suits a campaign four times as long.
  static constexpr std::size_t bettor_count = 10;
  using ByBettor = std::array<double, bettor_count>;

  bool truth_;
  FunctionCounts settled_;
  std::vector<ByBettor> excess_;  ///< By function: the weight less 1.
  /// The logarithm of the wealth is `winnings_` less the sum of `price_` times each function's value.
  ByBettor winnings_{};
  std::vector<ByBettor> price_;
};

}  // namespace assay
