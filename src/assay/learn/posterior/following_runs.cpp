#include "assay/learn/posterior/following_runs.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

/// The runs' own error is a first-order guess, and ignores that they chose the strategy.
constexpr double error_allowance = 1.1;
/// The odds given to a bias from merged states grow, up to the second of these, the less precision it costs
/// to go by the runs alone.
constexpr double biased_odds = 0.1;
constexpr double most_biased_odds = 10;
/// The variance of that bias, in units of the sampling variance: states that differ by much more get split.
constexpr double bias_variance = 9;
/// The runs and the hypothesis are never taken to agree more closely than this share of the variance.
constexpr double least_noise = 0.04;
/// Where the runs cut the odds of the best strategy by some factor, those of another may be higher by this
/// power of it. A goal that was seen but cannot be reached again so opens the interval wide.
constexpr double underrating = 2;
constexpr double least_probability = 1e-3;

/// The posterior of the hypothesis's bias.
struct Bias {
  double gap = 0;       ///< By how much the runs did better than it says.
  double pull = 0;      ///< The share of that gap which is its mean.
  double variance = 0;  ///< Of the value, once that is added.
};

Bias bias_of(const Residual& residual) {
  const double gap = residual.mean - residual.expected;
  const double noise =
      std::max(residual.variance - residual.shared_variance, 0.0) + least_noise * residual.variance;
  const double signal = 1 - noise / (noise + bias_variance * residual.shared_variance);
  const double prior_odds =
      std::min(biased_odds * std::pow(residual.shared_variance / noise, 2), most_biased_odds);
  const double odds_against = std::exp(-signal * gap * gap / noise / 2) / std::sqrt(1 - signal) / prior_odds;
  const double biased = 1 / (1 + odds_against);
  const double pull = biased * signal;
  return {gap, pull,
          pull * (residual.shared_variance + noise) + biased * (1 - biased) * std::pow(signal * gap, 2)};
}

void widen_to(ValueEstimate& estimate, double centre, double reach) {
  estimate.lower = std::min(estimate.lower, centre - reach);
  estimate.upper = std::max(estimate.upper, centre + reach);
}

/// Finite and positive, even for a bound that is not yet cut to what a probability can be.
double odds_of(double probability) {
  return std::max(probability, least_probability) / std::max(1 - probability, least_probability);
}

/// Where the probability `bound` goes if the runs have cut the best strategy's from `before` to `after`.
double underrated(double bound, double before, double after) {
  const double odds = odds_of(bound) * std::pow(odds_of(before) / odds_of(after), underrating);
  return odds / (1 + odds);
}

}  // namespace

ValueEstimate following_runs(const ValueEstimate& estimate, double modelled, const Residual& residual,
                             double sign, bool is_probability, double deviations) {
  if (residual.shared_variance == 0) return estimate;
  const auto [gap, pull, variance] = bias_of(residual);
  const double value = std::lerp(estimate.value, modelled + gap, pull);
  const double reach = error_allowance * deviations * std::sqrt(variance);
  ValueEstimate moved{value, std::lerp(estimate.lower, value - reach, pull),
                      std::lerp(estimate.upper, value + reach, pull)};
  widen_to(moved, value, reach);

  // A small bias does not show, so the interval also leans on the runs as far as they are as precise.
  const double precision_share = std::min(residual.shared_variance / residual.variance, 1.0);
  widen_to(moved, std::lerp(value, modelled + gap, precision_share * precision_share),
           error_allowance * deviations * precision_share * std::sqrt(residual.variance));

  // A hypothesis that overrates its best strategy may underrate another.
  if (sign * gap >= 0) return moved;
  const double bound = sign > 0 ? estimate.upper : estimate.lower;
  const double beyond = is_probability ? underrated(bound, estimate.value, value) : bound - pull * gap;
  if (sign > 0) moved.upper = std::max(moved.upper, beyond);
  if (sign < 0) moved.lower = std::min(moved.lower, beyond);
  return moved;
}

}  // namespace assay
