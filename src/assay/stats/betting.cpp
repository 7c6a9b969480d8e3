#include "assay/stats/betting.hpp"

#include <algorithm>
#include <cmath>

#include "assay/base/error.hpp"

namespace assay {

Bet best_bet(std::span<const Excess> outcomes, double greatest_stake) {
  const auto grows_at = [&](double stake) {
    double slope = 0;
    for (const auto [amount, weight] : outcomes) {
      if (stake * amount <= -1) return false;
      slope += weight * amount / (1 + stake * amount);
    }
    return slope > 0;
  };
  constexpr int halvings = 30;
  Bet bet;
  double too_much = greatest_stake;
  for (int halving = 0; halving < halvings; ++halving) {
    const double middle = (bet.stake + too_much) / 2;
    (grows_at(middle) ? bet.stake : too_much) = middle;
  }
  for (const auto [amount, weight] : outcomes) bet.growth += weight * std::log1p(bet.stake * amount);
  return bet;
}

void Wealth::settle(double stake, double excess) {
  if (stake <= 0) return;
  ASSAY_ASSERT(stake * excess >= -1);
  // Waiting for the bets to double keeps one bad spell from draining the reserve too.
  if (in_play_ < reserve_ / 4 && bets_ >= 2 * bets_at_top_up_) {
    reserve_ /= 2;
    in_play_ += reserve_;
    bets_at_top_up_ = bets_ + 1;
  }
  ++bets_;
  in_play_ = std::min(in_play_ * (1 + stake * excess), 1e100);
  peak_log_ = std::max(peak_log_, log());
}

double Wealth::log() const {
  return std::log(in_play_ + reserve_);
}

double evidence_for(double confidence) {
  return -std::log1p(-confidence);
}

double surprise(double deviation, double variance, double largest_term) {
  if (deviation <= 0 || variance <= 0 || largest_term <= 0) return 0;
  const double ratio = deviation * largest_term / variance;
  return variance / (largest_term * largest_term) * ((1 + ratio) * std::log1p(ratio) - ratio);
}

}  // namespace assay
