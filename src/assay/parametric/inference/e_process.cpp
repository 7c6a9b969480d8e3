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
constexpr std::array capital{0.15, 0.55, 2.1, 3.2, 2.4, 1.0, 0.3, 0.12, 0.05, 0.03};
/// No single transition may ruin a bet.
constexpr double least_weight = 0.1;
/// Each change of the weights on hidden steps makes the value costlier, so they wait for the steps to grow.
constexpr double epoch_growth = 1.5;

}  // namespace

TiltedEProcess::TiltedEProcess(const RowTally& tally, bool truth)
    : tally_(tally),
      truth_(truth),
      settled_(tally.model().functions.size()),
      excess_(settled_.taken.size()),
      price_(excess_.size()) {
  static_assert(capital.size() == stake_count);
  const double total = std::accumulate(capital.begin(), capital.end(), 0.0);
  std::ranges::transform(capital, winnings_.begin(), [&](double share) { return std::log(share / total); });
}

void TiltedEProcess::aim(const Contrast& contrast) {
  double information = 0;
  double transitions = 0;
  for (std::size_t function = 0; function < excess_.size(); ++function) {
    if (!contrast.matters[function]) continue;
    // The one more stands in for the counts until there are some.
    const std::vector<double>& offered =
        tally_.can_lose_track() ? tally_.planned().met : tally_.planned().offered;
    const double expected = (offered[function] + 1) * contrast.mean(function);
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
  losing_values_ = (truth_ ? contrast.if_fails : contrast.if_holds).mean;
  if (!tally_.can_lose_track() || tally_.steps() < epoch_growth * steps_at_epoch_) return;
  steps_at_epoch_ = tally_.steps();
  epochs_.push_back({excess_, Stretches(tally_.model())});
}

void TiltedEProcess::settle() {
  const FunctionCounts& counts = tally_.planned();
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

  for (; settled_stretches_ < tally_.planned_stretches().size(); ++settled_stretches_) {
    if (!epochs_.empty())
      epochs_.back().stretches.add(tally_.stretches()[tally_.planned_stretches()[settled_stretches_]]);
  }
  if (epochs_.empty()) return;
  std::array<double, stake_count - Stretches::tilt_count + 1> values{};
  for (first_stake_ = 0; first_stake_ < values.size(); ++first_stake_)
    values[first_stake_] = log_value(losing_values_);
  first_stake_ = std::ranges::max_element(values) - values.begin();
}

double TiltedEProcess::log_value(std::span<const double> values) const {
  ByStake logs = winnings_;
  for (std::size_t function = 0; function < price_.size(); ++function) {
    if (settled_.offered[function] == 0) continue;
    for (std::size_t stake = 0; stake < stake_count; ++stake) {
      logs[stake] -= price_[function][stake] * values[function];
    }
  }
  if (epochs_.empty()) return log_sum(logs);
  const std::span some = std::span(logs).subspan(first_stake_, Stretches::tilt_count);
  std::vector<Stretches::Tilts> tilts(excess_.size());
  for (const auto& [excess, stretches] : epochs_) {
    for (std::size_t function = 0; function < tilts.size(); ++function)
      std::copy_n(&excess[function][first_stake_], some.size(), tilts[function].begin());
    std::ranges::transform(some, stretches.log_ratios(values, tilts), some.begin(), std::plus());
  }
  return log_sum(some);
}

double TiltedEProcess::least_log_value(const AffineBox& box) const {
  if (!epochs_.empty()) return -HUGE_VAL;
  ByStake logs = winnings_;
  std::vector<double> prices(price_.size());
  for (std::size_t stake = 0; stake < stake_count; ++stake) {
    std::ranges::transform(price_, prices.begin(), [&](const ByStake& price) { return price[stake]; });
    logs[stake] -= box.greatest(prices);
  }
  return log_sum(logs);
}

}  // namespace assay
