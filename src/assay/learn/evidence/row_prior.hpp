#pragma once

#include <algorithm>
#include <cstdint>

#include "assay/learn/evidence/memo.hpp"

namespace assay::evidence {

/// The prior on what one input does in one state: with some chance it always has the same outcome, and
/// otherwise its outcomes come from a Dirichlet process.
///
/// A row's log marginal likelihood is `shape` plus, for each outcome, `repeats` and the log probability of
/// picking that outcome in the first place, which `GraphPrior` gives.
class RowPrior {
 public:
  explicit RowPrior(double certain_share = 0.5);

  /// For `total` samples of `kinds` different outcomes.
  double shape(std::uint32_t total, std::uint32_t kinds) const {
    if (total == 0) return 0;
    if (kinds == 1) return single_(total, [&](std::uint32_t count) { return single(count); });
    return kinds * log_concentration_ + several_(total, [&](std::uint32_t count) { return several(count); });
  }
  double repeats(std::uint32_t count) const {
    return repeats_(count, [](std::uint32_t seen) { return seen == 0 ? 0 : log_gamma(seen); });
  }

  /// A state refuses an input always or never, so a row that does both most likely stands for two states.
  /// The charge grows with the minority, so that a partial cure counts too.
  static double mixing(std::uint32_t refusals, std::uint32_t total) {
    const std::uint32_t minority = std::min({refusals, total - refusals, most_charged});
    return minority == 0 ? 0 : log_mixing + log_per_mixed * minority;
  }

  /// What pooling two positive counts of one outcome adds to `repeats`.
  double pooled(std::uint32_t left, std::uint32_t right) const {
    return repeats(left + right) - repeats(left) - repeats(right);
  }

 private:
  static constexpr double log_mixing = -15;
  static constexpr double log_per_mixed = -4;
  static constexpr std::uint32_t most_charged = 30;

  static double log_gamma(double x);
  double single(std::uint32_t total) const;
  double several(std::uint32_t total) const;

  double certain_share_;
  double log_concentration_;
  double log_scale_;
  Memo repeats_;
  Memo single_;
  Memo several_;
};

/// The counts of two rows, as far as the Bayes factor for their being one row depends on them.
struct Overlap {
  std::uint32_t left_total = 0;
  std::uint32_t left_kinds = 0;
  std::uint32_t right_total = 0;
  std::uint32_t right_kinds = 0;
  std::uint32_t shared_kinds = 0;
  /// Over the shared outcomes: `pooled`, less the log probability of picking the outcome.
  double shared = 0;
  std::uint32_t left_refusals = 0;
  std::uint32_t right_refusals = 0;

  double log_factor(const RowPrior& prior) const {
    const std::uint32_t kinds = left_kinds + right_kinds - shared_kinds;
    return shared + prior.shape(left_total + right_total, kinds) - prior.shape(left_total, left_kinds) -
           prior.shape(right_total, right_kinds) +
           RowPrior::mixing(left_refusals + right_refusals, left_total + right_total) -
           RowPrior::mixing(left_refusals, left_total) - RowPrior::mixing(right_refusals, right_total);
  }
};

}  // namespace assay::evidence
