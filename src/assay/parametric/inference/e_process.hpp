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
/// For rates, a stay of t multiplies it by w(o) exp(-t r), where r sums each rate times its weight less 1.
/// Where transitions are hidden, the value grows by how much likelier the outputs are with weighted rows.
class TiltedEProcess {
 public:
  /// It bets on the planned runs of the tally, which must outlive it.
  TiltedEProcess(const RowTally& tally, bool truth);

  /// Sets the weights for the transitions to come.
  void aim(const Contrast& contrast);
  /// Settles the bets on the steps that the tally has gained since the last call.
  void settle();

  /// The logarithm of its value at a point where the functions have `values`.
  double log_value(std::span<const double> values) const;
  /// At most the least on a box.
  double least_log_value(const AffineBox& box) const;

 private:
  /// Each stake is half of the one before, which suits a campaign four times as long.
  static constexpr std::size_t stake_count = 10;
  using ByStake = std::array<double, stake_count>;

  /// Hidden steps that were bet on with the same weights.
  struct Epoch {
    std::vector<ByStake> excess;
    Stretches stretches;
  };

  const RowTally& tally_;
  bool truth_;
  FunctionCounts settled_;
  std::vector<ByStake> excess_;  ///< By function: the weight less 1.
  /// The logarithm of a bet's value is `winnings_` less the sum of `price_` times each function's value.
  ByStake winnings_{};
  std::vector<ByStake> price_;

  std::vector<Epoch> epochs_;
  std::size_t settled_stretches_ = 0;
  std::size_t steps_at_epoch_ = 0;
  /// With hidden steps only a few stakes are added up, from this one on. Leaving terms out errs on the safe
  /// side.
  std::size_t first_stake_ = 0;
  std::vector<double>
      losing_values_;  ///< The functions' means on the other side, where those stakes do best.
};

}  // namespace assay
