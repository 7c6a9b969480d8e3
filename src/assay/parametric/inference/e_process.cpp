#include "assay/parametric/inference/e_process.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace assay {
namespace {

/// The first stake, in standard deviations of one transition. It is best for some 25 transitions.
constexpr double boldest_stake = 0.64;
/// By stake: its share of the mixture. Most goes to campaigns of hundreds to tens of thousands of
/// transitions: the likelihood ratio serves shorter ones well, and few budgets allow longer ones.
constexpr std::array capital{0.3, 0.8, 1.6, 2.2, 2.2, 1.8, 0.9, 0.3, 0.1, 0.05};
/// No single transition may ruin a bet.
constexpr double least_weight = 0.1;

}  // namespace

TiltedEProcess::TiltedEProcess(std::size_t function_count, bool truth)
    : truth_(truth), settled_(function_count), excess_(function_count), price_(function_count) {
  static_assert(capital.size() == stake_count);
  const double total = std::accumulate(capital.begin(), capital.end(), 0.0);
  std::ranges::transform(capital, winnings_.begin(), [&](double share) { return std::log(share / total); });
}

void TiltedEProcess::aim(const Contrast& contrast, const FunctionCounts& counts) {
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

void TiltedEProcess::settle(const FunctionCounts& counts) {
  for (std::size_t function = 0; function < excess_.size(); ++function) {
    const double taken = counts.taken[function] - settled_.taken[function];
    const double offered = counts.offered[function] - settled_.offered[function];
    ASSAY_ASSERT(taken >= 0 && offered >= 0);
    if (offered == 0) continue;
    for (std::size_t stake = 0; stake < stake_count; ++stake) {
      winnings_[stake] += taken * std::log1p(excess_[function][stake]);
      price_[function][stake] += offered * excess_[function][stake];
    }
  }
  settled_ = counts;
}

double TiltedEProcess::log_value(std::span<const double> values) const {
  ByStake logs = winnings_;
  for (std::size_t function = 0; function < price_.size(); ++function) {
    if (settled_.offered[function] == 0) continue;
    for (std::size_t stake = 0; stake < stake_count; ++stake) {
      logs[stake] -= price_[function][stake] * values[function];
    }
  }
  return log_sum(logs);
}

double TiltedEProcess::least_log_value(const AffineBox& box) const {
  ByStake logs = winnings_;
  std::vector<double> prices(price_.size());
  for (std::size_t stake = 0; stake < stake_count; ++stake) {
    std::ranges::transform(price_, prices.begin(), [&](const ByStake& price) { return price[stake]; });
    logs[stake] -= box.greatest(prices);
  }
  return log_sum(logs);
}

}  // namespace assay
