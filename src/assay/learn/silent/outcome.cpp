#include "assay/learn/silent/outcome.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>

namespace assay {
namespace {

/// The standard deviations that the graph's bias may have, as shares of a run's, and their prior weights. The
/// value goes by what the contenders show of it, and the interval by the largest.
constexpr std::array<std::pair<double, double>, 4> graph_biases{{{0.02, 2}, {0.09, 1}, {0.18, 1}, {0.36, 1}}};
/// The graph's best strategy is taken for no better than the best routine until its runs say so, unless it
/// leads by more than this share of a run's deviation.
constexpr double most_doubted_lead = 0.4;
/// A contender's error is a first-order guess, and the winner may have been lucky.
constexpr double luck_allowance = 1.1;

/// A normal posterior of a contender's value, with the sign that makes more better.
struct Standing {
  double mean = 0;
  double deviation = 0;
  std::size_t contender = 0;

  double less(double deviations) const { return mean - deviations * deviation; }
};

class Judge {
 public:
  Judge(const Race& race, const Query& query, double value)
      : contenders_(race.contenders),
        own_earned_(race.trusted(query, contenders_[0].earned)),
        sign_(sign_of(query)),
        promised_(sign_ * race.trusted(query, value)),
        scale_(run_deviation(query, std::midpoint(value, race.trusted(query, value)))) {}

  bool is_certain() const { return scale_ == 0; }

  /// The posterior mean of the standard deviation of the graph's bias.
  double likely_bias() const {
    double total = 0;
    double sum = 0;
    for (auto [bias, weight] : graph_biases) {
      for (const Contender& contender : contenders_) {
        const double deviation = std::hypot(bias * scale_, contender.error) / scale_;
        const double surprise = (contender.earned - contender.modelled) / scale_ / deviation;
        weight *= std::exp(-surprise * surprise / 2) / deviation;
      }
      total += weight;
      sum += weight * bias;
    }
    return total > 0 ? sum / total : graph_biases.back().first;
  }

  /// The best, by its mean less so many deviations.
  Standing leader(double bias, double caution) const {
    std::vector<Standing> standings;
    for (std::size_t at = 1; at < contenders_.size(); ++at)
      standings.push_back(
          updated({std::min(sign_ * contenders_[at].modelled, promised_), bias * scale_, at}));
    const auto best = [&](double deviations) {
      return std::ranges::max(standings, {}, [&](const Standing& one) { return one.less(deviations); });
    };
    const double lead =
        standings.empty() ? 0 : std::clamp(promised_ - best(1).mean, 0.0, most_doubted_lead * scale_);
    standings.push_back(updated({promised_ - lead, std::hypot(bias * scale_, lead / 2), 0}));
    return best(caution);
  }

 private:
  Standing updated(Standing prior) const {
    const Contender& own = contenders_[prior.contender];
    const double pull = std::pow(prior.deviation / std::hypot(prior.deviation, own.error), 2);
    return {std::lerp(prior.mean, sign_ * (prior.contender == 0 ? own_earned_ : own.earned), pull),
            std::sqrt(pull) * own.error, prior.contender};
  }

  std::span<const Contender> contenders_;
  double own_earned_;
  double sign_;
  double promised_;
  double scale_;
};

}  // namespace

RaceOutcome outcome_of(const Race& race, const Query& query, ValueEstimate estimate, double deviations) {
  if (race.silent == Silent::few || std::isinf(estimate.value)) return {estimate};
  const Judge judge(race, query, estimate.value);
  if (judge.is_certain()) return {estimate};
  const double doubted = std::abs(estimate.value - race.trusted(query, estimate.value));
  const double reach = luck_allowance * deviations;
  const Standing likeliest = judge.leader(judge.likely_bias(), 0);
  const Standing surest = judge.leader(graph_biases.back().first, reach);

  const double sign = sign_of(query);
  const auto possible = [&](double gain) { return std::clamp(sign * gain, 0.0, query.greatest_value()); };
  double& near = sign > 0 ? estimate.lower : estimate.upper;
  double& far = sign > 0 ? estimate.upper : estimate.lower;
  if (race.silent == Silent::hidden) {
    estimate.value = possible(likeliest.mean);
    near = possible(
        std::min(sign * near, std::min(surest.mean, sign * estimate.value) - reach * surest.deviation));
  }
  far = possible(std::max(sign * far,
                          std::max(surest.mean, sign * estimate.value) + doubted + reach * surest.deviation));
  return {estimate, likeliest.contender};
}

}  // namespace assay
