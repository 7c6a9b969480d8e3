#include "assay/parametric/inference/wagers.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace assay {
namespace {

/// The first bettor's stake, in standard deviations of one transition. It is best for some 25 transitions.
constexpr double boldest_stake = 0.64;
/// The bettors' capital. Most goes to campaigns of hundreds to tens of thousands of transitions: the
/// likelihood ratio serves shorter ones well, and few budgets allow longer ones.
constexpr std::array capital{0.3, 0.8, 1.6, 2.2, 2.2, 1.8, 0.9, 0.3, 0.1, 0.05};
/// No single transition may ruin a bettor.
constexpr double least_weight = 0.1;

}  // namespace

Wagers::Wagers(std::size_t function_count, bool truth)
    : truth_(truth),
      settled_{std::vector<double>(function_count), std::vector<double>(function_count)},
      excess_(function_count),
      price_(function_count) {
  static_assert(capital.size() == bettor_count);
  const double total = std::accumulate(capital.begin(), capital.end(), 0.0);
  std::ranges::transform(capital, winnings_.begin(), [&](double share) { return std::log(share / total); });
}

void Wagers::aim(const Contrast& contrast, const FunctionCounts& counts) {
  double information = 0;
  double transitions = 0;
  for (std::size_t function = 0; function < excess_.size(); ++function) {
    if (!contrast.matters[function]) continue;
    // The one more stands in for the counts until there are some.
    const double expected = (counts.offered[function] + 1) * contrast.mean(function);
    information += expected * contrast.tilt(function) * contrast.tilt(function);
    transitions += expected;
  }
  const double unit = information > 0 ? (truth_ ? 1 : -1) * std::sqrt(transitions / information) : 0;
  for (std::size_t function = 0; function < excess_.size(); ++function) {
    double stake = boldest_stake;
    for (double& excess : excess_[function]) {
      excess = std::max(stake * unit * contrast.tilt(function), least_weight - 1);
      stake /= 2;
    }
  }
}

void Wagers::settle(const FunctionCounts& counts) {
  for (std::size_t function = 0; function < excess_.size(); ++function) {
    const double taken = counts.taken[function] - settled_.taken[function];
    const double offered = counts.offered[function] - settled_.offered[function];
    if (offered == 0) continue;
    for (std::size_t bettor = 0; bettor < bettor_count; ++bettor) {
      winnings_[bettor] += taken * std::log1p(excess_[function][bettor]);
      price_[function][bettor] += offered * excess_[function][bettor];
    }
  }
  settled_ = counts;
}

double Wagers::log_wealth(std::span<const double> values) const {
  ByBettor wealth = winnings_;
  for (std::size_t function = 0; function < price_.size(); ++function) {
    if (settled_.offered[function] == 0) continue;
    for (std::size_t bettor = 0; bettor < bettor_count; ++bettor) {
      wealth[bettor] -= price_[function][bettor] * values[function];
    }
  }
  return log_sum(wealth);
}

double Wagers::least_log_wealth(const AffineBox& box) const {
  ByBettor wealth = winnings_;
  std::vector<double> prices(price_.size());
  for (std::size_t bettor = 0; bettor < bettor_count; ++bettor) {
    std::ranges::transform(price_, prices.begin(), [&](const ByBettor& price) { return price[bettor]; });
    wealth[bettor] -= box.greatest(prices);
  }
  return log_sum(wealth);
}

}  // namespace assay
