#include "assay/parametric/question.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

/// The share of the allowed error that goes to the likelihood ratio, where there are bets to take the rest.
/// Bets decide most campaigns; the ratio rules out distant points, and serves recorded runs.
constexpr double ratio_share = 0.2;
/// With fewer effective draws of the posterior on a side, the side's own population stands for it.
constexpr double least_draws_on_side = 200;
constexpr std::size_t most_draws_on_side = 1024;
constexpr std::size_t likely_points = 64;
constexpr std::size_t probes_per_side = 64;
/// The ratio gains from knowing which side it bets on, but a small prior share is measured too roughly.
constexpr double least_prior_share = 0.1;
constexpr double prior_share_margin = 0.03;

}  // namespace

Estimate central_estimate(const Sample& sample, std::span<const double> values, double confidence) {
  const std::array shares{0.5, (1 - confidence) / 2, (1 + confidence) / 2};
  const std::vector<double> quantiles = weighted_quantiles(sample.weights, values, shares);
  return {quantiles[0], quantiles[1], quantiles[2]};
}

Points thinned(const Sample& sample, std::size_t count, Random& random) {
  Points points(sample.points.dimension());
  for (const std::size_t index : resample(sample.weights, count, random)) points.add(sample.points[index]);
  return points;
}

Question::Question(const Prior& prior, const Posterior& posterior, const Property& property, StopRule rule,
                   const Terms& terms, Random random)
    : prior_(prior),
      posterior_(posterior),
      terms_(terms),
      rule_(rule),
      random_(random),
      checker_(prior.model(), property),
      narrowed_(prior, Random(random_())) {
  read_posterior();
  prior_p_holds_ = p_holds();
  if (checker_.has_truth()) {
    for (const bool truth : {false, true}) {
      sides_.emplace_back(prior, checker_, truth, Random(random_()));
      wagers_.emplace_back(prior.model().functions.size(), truth);
    }
  }
  matters_ = functions_that_matter(prior.model(), influential_parameters());
}

void Question::read_posterior() {
  if (edition_ != posterior_.edition()) answers_ = checker_.check(posterior_.sample().points.coordinates());
  edition_ = posterior_.edition();
  holds_.assign(answers_.holds.begin(), answers_.holds.end());
  if (checker_.has_truth()) return;
  const double median = estimate()->value;
  for (const double value : answers_.values) holds_.push_back(value > median ? 1 : 0);
}

/// Tries other values for each parameter at points of both sides. To miss one would cost steps, not safety.
std::vector<bool> Question::influential_parameters() {
  const ParameterSpace& space = prior_.space();
  Points probes = thinned(posterior_.sample(), probes_per_side, random_);
  for (const Side& side : sides_) {
    if (side.seeds().empty()) continue;
    probes.add(thinned(equally_weighted(side.seeds()), probes_per_side, random_).coordinates());
  }
  const PointAnswers before = checker_.check(probes.coordinates());
  const auto is_close = [](double one, double other) {
    return one == other || std::abs(one - other) <= 2 * default_precision * std::min(one, other);
  };
  std::vector<bool> influential(space.dimension());
  std::vector<double> values(prior_.model().functions.size());
  for (std::size_t axis = 0; axis < space.dimension(); ++axis) {
    Points changed = probes;
    for (std::size_t index = 0; index < probes.size(); ++index) {
      changed[index][axis] = space.draw(random_)[axis];
      if (!space.contains(changed[index], values)) changed[index][axis] = probes[index][axis];
    }
    const PointAnswers after = checker_.check(changed.coordinates());
    influential[axis] =
        after.holds != before.holds || !std::ranges::equal(after.values, before.values, is_close);
  }
  return influential;
}

std::optional<Estimate> Question::estimate() const {
  if (!checker_.has_value()) return std::nullopt;
  return central_estimate(posterior_.sample(), answers_.values, terms_.confidence);
}

void Question::look(const RowTally& tally, const FunctionCounts& wagered) {
  read_posterior();
  truth_.reset();
  if (!checker_.has_truth()) return;
  for (Wagers& wagers : wagers_) wagers.settle(wagered);
  const bool likelier = p_holds() > 0.5;
  if (std::max(p_holds(), 1 - p_holds()) < terms_.confidence) return;
  // The bound on the error holds at every moment at once, so a proof stands whatever comes after it.
  bool& proved = was_proved_[likelier ? 1 : 0];
  if (rule_ == StopRule::safe && !proved) proved = is_proved(likelier, tally);
  if (rule_ == StopRule::posterior || proved) truth_ = likelier;
}

/// Against each losing point there are two supermartingales: the ratio of the winning side's marginal
/// likelihood to the point's own (Wasserman, Ramdas and Balakrishnan, 2020), and the wealth of the wagers.
/// By Ville's inequality, their mean at the true point reaches 1/α with probability at most α.
bool Question::is_proved(bool truth, const RowTally& tally) {
  std::vector<double> counts = tally.by_function().taken;
  for (std::size_t function = 0; function < counts.size(); ++function)
    counts[function] *= matters_[function] ? 1 : 0;
  narrowed_.update(counts);
  const double before = (truth ? prior_p_holds_ : 1 - prior_p_holds_) + prior_share_margin;
  const double now = truth ? p_holds() : 1 - p_holds();
  const double share = terms_.has_system ? ratio_share : 1;
  const double log_numerator =
      narrowed_.log_evidence() + std::log(share * now / std::clamp(before, least_prior_share, 1.0));
  const double log_wager_share = std::log1p(-share);
  const Wagers& wagers = wagers_[truth ? 1 : 0];
  const auto evidence = [&](std::span<const double> values) {
    return log_sum(std::array{log_numerator - log_likelihood(prior_.model().functions, counts, values),
                              log_wager_share + wagers.log_wealth(values)});
  };
  return sides_[truth ? 0 : 1].is_refuted(evidence, -std::log1p(-terms_.confidence),
                                          thinned(posterior_.sample(), likely_points, random_));
}

Sample Question::posterior_given(bool truth, const RowTally& tally) {
  const Sample& all = posterior_.sample();
  Sample some{Points(all.points.dimension())};
  const double mass = truth ? p_holds() : 1 - p_holds();
  for (std::size_t index = 0; index < all.size(); ++index) {
    if ((holds_[index] == 1) != truth || all.weights[index] == 0) continue;
    some.points.add(all.points[index]);
    some.weights.push_back(all.weights[index] / mass);
  }
  if (effective_size(some.weights) < least_draws_on_side && !sides_.empty()) {
    return sides_[truth ? 1 : 0].posterior(tally.by_function().taken);
  }
  return some.size() > most_draws_on_side ? equally_weighted(thinned(some, most_draws_on_side, random_))
                                          : some;
}

void Question::aim(const RowTally& tally, const FunctionCounts& wagered) {
  if (!history_.empty() && history_.back().steps == tally.steps()) history_.pop_back();
  if (const auto now = estimate()) history_.push_back({tally.steps(), *now});
  contrast_.reset();
  if (truth_ && rule_ == StopRule::safe) return;
  Sample holds = posterior_given(true, tally);
  Sample fails = posterior_given(false, tally);
  if (holds.size() == 0 || fails.size() == 0) return;
  contrast_.emplace(prior_.model().functions, p_holds(), std::move(holds), std::move(fails), matters_);
  for (Wagers& wagers : wagers_) wagers.aim(*contrast_, wagered);
}

}  // namespace assay
