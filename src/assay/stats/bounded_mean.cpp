#include "assay/stats/bounded_mean.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "assay/base/error.hpp"

namespace assay {
namespace {

/// Each stake is the best one against some log of the odds ratio between the true mean and the bar. The
/// prior favours the gaps that a campaign can afford to show, and the case of a fault that never appears.
constexpr std::array<std::pair<double, double>, 14> prior_by_log_odds{{{0.0015, 0.002},
                                                                       {0.004, 0.003},
                                                                       {0.01, 0.005},
                                                                       {0.02, 0.01},
                                                                       {0.04, 0.02},
                                                                       {0.08, 0.04},
                                                                       {0.15, 0.07},
                                                                       {0.27, 0.12},
                                                                       {0.45, 0.16},
                                                                       {0.7, 0.16},
                                                                       {1.1, 0.13},
                                                                       {1.8, 0.09},
                                                                       {3, 0.07},
                                                                       {7, 0.12}}};
/// Points of the grid from one power of two to the next.
constexpr double grid_points = 64;
/// Of the chance of an error, this share goes to the ends of the interval that lie towards the threshold,
/// and so to the verdict. The interval then agrees with the verdict, and keeps its confidence.
constexpr double verdict_share = 0.9;

double log_gain(double share, double number, double bar) {
  return std::log1p(share * (number == 0 ? -1 : number / bar - 1));
}

template <class Stakes, class Growth>
double log_mixture(const Stakes& stakes, const Growth& growth) {
  std::array<double, 2 * prior_by_log_odds.size()> logs{};
  double most = -std::numeric_limits<double>::infinity();
  for (std::size_t at = 0; at < stakes.size(); ++at)
    most = std::max(most, logs[at] = stakes[at].log_prior + growth(stakes[at]));
  if (std::isinf(most)) return most;
  double sum = 0;
  for (std::size_t at = 0; at < stakes.size(); ++at) sum += std::exp(logs[at] - most);
  return most + std::log(sum);
}

}  // namespace

MixedBet::MixedBet(double bar, double chance, bool is_binary) : bar_(bar) {
  // Numbers that keep to the ends of their range are like coin flips, and call for small stakes. Others vary
  // far less than they could.
  constexpr double share_at_the_ends = 0.25;
  const auto add_stakes = [&](double odds_scale, double weight) {
    for (const auto& [log_odds, prior] : prior_by_log_odds) {
      const double lift = odds_scale * std::expm1(log_odds);
      stakes_.push_back({lift / (1 + lift), std::log(weight * prior)});
    }
  };
  constexpr double least_chance = 1e-9;
  add_stakes(std::max(chance, least_chance), is_binary ? 1 : share_at_the_ends);
  if (!is_binary) add_stakes(1, 1 - share_at_the_ends);
}

void MixedBet::add(double number, double weight) {
  ASSAY_ASSERT(number >= 0);
  for (Stake& stake : stakes_) stake.log_growth += weight * log_gain(stake.share, number, bar_);
  if (number == 0 || std::isinf(number)) {
    weights_[number] += weight;
    return;
  }
  // The logarithm is concave, so spreading a number over its neighbours on the grid can only lower the
  // wealth.
  const double spacing = std::ldexp(1 / grid_points, std::max(std::ilogb(number), -1000));
  const double below = std::floor(number / spacing) * spacing;
  const double beyond = (number - below) / spacing;
  weights_[below] += weight * (1 - beyond);
  if (beyond > 0) weights_[below + spacing] += weight * beyond;
}

double MixedBet::log_wealth() const {
  return log_mixture(stakes_, [](const Stake& stake) { return stake.log_growth; });
}

double MixedBet::log_wealth_at(double bar) const {
  return log_mixture(stakes_, [&](const Stake& stake) {
    double growth = 0;
    for (const auto& [number, weight] : weights_) growth += weight * log_gain(stake.share, number, bar);
    return growth;
  });
}

BoundedMean::BoundedMean(double least, double greatest, std::optional<double> threshold, bool is_binary,
                         double confidence)
    : least_(least), greatest_(greatest), threshold_(threshold), error_(1 - confidence) {
  const double width = greatest - least;
  for (const Side side : {Side::below, Side::above}) {
    if (std::isinf(side == Side::above ? least : greatest)) continue;
    const double bar = threshold ? std::max(distance(*threshold, side), 0.0) : 1;
    const double chance = threshold && bar < width && std::isfinite(width) ? bar / width : 1;
    (side == Side::above ? above_ : below_).plain.emplace(bar, chance, is_binary);
  }
  if (threshold && *threshold < least) side_ = Side::above;
  if (threshold && *threshold > greatest) side_ = Side::below;
}

double BoundedMean::distance(double number, Side side) const {
  return side == Side::above ? number - least_ : greatest_ - number;
}

void BoundedMean::add(double lower, double upper, double weight) {
  // A total may pass the end of its range by a rounding error.
  const auto settle = [&](Bets& bets, double distance) {
    if (!bets.plain) return;
    ASSAY_ASSERT(distance >= -1e-9 * std::max(std::abs(least_), std::abs(greatest_)));
    bets.plain->add(std::max(distance, 0.0), weight);
    bets.largest = std::max(bets.largest, distance);
  };
  settle(above_, distance(lower, Side::above));
  settle(below_, distance(upper, Side::below));
}

void BoundedMean::add_reweighted(double number, Side side) {
  Bets& bets = side == Side::above ? above_ : below_;
  if (!bets.reweighted) bets.reweighted.emplace(distance(*threshold_, side), 1, false);
  bets.reweighted->add(distance(number, side));
  bets.largest = std::max(bets.largest, distance(number, side));
}

void BoundedMean::decide() {
  if (side_ || !threshold_) return;
  for (const Side side : {Side::below, Side::above}) {
    if (evidence(side) >= evidence_needed()) side_ = side;
  }
}

double BoundedMean::evidence(Side side) const {
  const auto& [plain, reweighted, largest] = bets(side);
  return (plain ? plain->log_wealth() : 0) + (reweighted ? reweighted->log_wealth() : 0);
}

double BoundedMean::evidence_needed() const {
  return -std::log(verdict_share * error_);
}

double BoundedMean::least_distance(Side side) const {
  const auto& [plain, reweighted, largest] = bets(side);
  if (std::isinf(largest)) return largest;
  const double bar = threshold_ ? distance(*threshold_, side) : 0;
  const bool is_shown = side_ == side;
  const double share = !threshold_ ? 0.5 : is_shown ? 1 - verdict_share : verdict_share;
  // Means beyond the threshold are ruled out at the lesser share, those short of it at the greater.
  const auto farthest_ruled_out = [&](double from, double to, double error) {
    constexpr int halvings = 40;
    for (int halving = 0; halving < halvings && from < to; ++halving) {
      const double middle = (from + to) / 2;
      const double wealth =
          plain->log_wealth_at(middle) + (reweighted ? reweighted->log_wealth_at(middle) : 0);
      (wealth >= -std::log(error) ? from : to) = middle;
    }
    return from;
  };
  if (is_shown) return farthest_ruled_out(std::max(bar, 0.0), largest, share * error_);
  return farthest_ruled_out(0, threshold_ ? std::min(bar, largest) : largest, share * error_);
}

std::pair<double, double> BoundedMean::interval() const {
  double lower = above_.plain ? least_ + least_distance(Side::above) : least_;
  double upper = below_.plain ? greatest_ - least_distance(Side::below) : greatest_;
  // Going there and back may have rounded the threshold.
  if (side_ == Side::above) lower = std::max(lower, *threshold_);
  if (side_ == Side::below) upper = std::min(upper, *threshold_);
  return {lower, upper};
}

}  // namespace assay
