#pragma once

#include <array>
#include <span>
#include <vector>

#include "assay/parametric/inference/affine_box.hpp"
#include "assay/parametric/inference/contrast.hpp"
#include "assay/parametric/inference/tally.hpp"

namespace assay {

/// An e-process against each parameter point: a mixture of bets on a property's truth, placed on transitions
/// before they are seen. At the true point it is a supermartingale, so a great value is evidence against a
/// point.
///
/// With a weight w for each outcome of a row, seeing o multiplies a bet's value by w(o) exp(1 - m), where m
/// is the mean of w at the point; its own mean is m exp(1 - m), at most 1. The weights lean across the
/// threshold and nowhere else, so directions in the parameter space that do not matter cost no evidence.
class TiltedEProcess {
 public:
  TiltedEProcess(std::size_t function_count, bool truth);

  /// Sets the weights for the transitions to come. `counts` are those that were bet on so far.
  void aim(const Contrast& contrast, const FunctionCounts& counts);
  /// Settles the bets on the transitions that `counts` has gained since the last call.
  void settle(const FunctionCounts& counts);

  /// The logarithm of its value at a point where the functions have `values`.
  double log_value(std::span<const double> values) const;
  /// At most the least on a box.
  double least_log_value(const AffineBox& box) const;

 private:
  /// Each stake is half of the one before, which suits a campaign four times as long.
  static constexpr std::size_t stake_count = 10;
  using ByStake = std::array<double, stake_count>;

  bool truth_;
  FunctionCounts settled_;
  std::vector<ByStake> excess_;  ///< By function: the weight less 1.
  /// The logarithm of a bet's value is `winnings_` less the sum of `price_` times each function's value.
  ByStake winnings_{};
  std::vector<ByStake> price_;
};

}  // namespace assay
