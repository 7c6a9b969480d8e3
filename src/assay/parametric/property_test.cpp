#include "assay/parametric/property_test.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

/// The share of the allowed error that goes to the likelihood ratio, where there are bets to take the rest.
/// Bets decide most campaigns; the ratio rules out distant points, and serves recorded runs.
constexpr double ratio_share = 0.1;
/// A safe verdict seldom comes before the posterior's doubt is this share of the allowed error.
constexpr double closing_doubt = 0.3;
/// With fewer effective draws of the posterior on a side, the side's own population stands for it.
constexpr double least_draws_on_side = 200;
constexpr std::size_t most_draws_on_side = 1024;
constexpr std::size_t likely_points = 64;
constexpr std::size_t probes_per_side = 64;
/// The ratio gains from knowing which side it bets on, but a small prior share is measured too roughly.
constexpr double least_prior_share = 0.1;
constexpr double prior_share_margin = 0.03;
/// The share of the ratio that counts all rows, in case one that seemed not to matter does.
constexpr double all_rows_share = 0.1;
/// Outcomes offered for each parameter. By then the posterior is narrow enough for its draws to meet an
/// island of values that holds the truth.
constexpr double least_offered = 60;

bool has_tried_each_parameter(const ParametricModel& model, const RowTally& tally) {
  const auto read = parameters_read(model.functions);
  std::vector<double> offered(model.parameters.size());
  for (std::size_t function = 0; function < read.size(); ++function) {
    for (const std::uint32_t parameter : read[function])
      offered[parameter] += tally.by_function().met[function];
  }
  return std::ranges::all_of(intensities(model), [&](FunctionId function) {
    return std::ranges::all_of(read[function],
                               [&](std::uint32_t one) { return offered[one] >= least_offered; });
  });
}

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

ParametricTest::ParametricTest(const ParameterSpace& subject, const Prior& prior, const RowTally& tally,
                               const Posterior& posterior, const Property& property, StopRule rule,
                               const Terms& terms, Random random)
    : prior_(prior),
      tally_(tally),
      posterior_(posterior),
      terms_(terms),
      rule_(rule),
      random_(random),
      checker_(subject.model(), property),
      narrowed_(prior, Random(random_())) {
  read_posterior();
  prior_p_holds_ = p_holds();
  if (checker_.has_truth()) {
    if (!std::ranges::contains(answers_.in_doubt, false)) {
      throw InputError(
          fmt::format("cannot decide {}: at every draw from the prior, a value in it is too close to what it "
                      "is compared with to tell by rounded arithmetic. Ask for the value with =?, move the "
                      "threshold, or narrow [[--prior]]",
                      property.text));
    }
    if (checker_.query()) boxes_.emplace(subject, property);
    for (const bool truth : {false, true}) {
      sides_.emplace_back(prior, checker_, boxes_ ? &*boxes_ : nullptr, truth, Random(random_()));
      e_processes_.emplace_back(tally, truth);
    }
  }
  // Any parameter may matter to a side that was neither found nor ruled out, or help to tell hidden states
  // apart.
  const auto is_lost = [](const Side& side) { return side.seeds().empty() && !side.is_empty(); };
  influential_ = influential_parameters(
      std::vector(prior.space().dimension(), tally.can_lose_track() || std::ranges::any_of(sides_, is_lost)));
  counted_ = functions_that_matter(prior.model(), influential_);
}

void ParametricTest::read_posterior() {
  if (edition_ != posterior_.edition()) answers_ = checker_.check(posterior_.sample().points.coordinates());
  edition_ = posterior_.edition();
  holds_.assign(answers_.holds.begin(), answers_.holds.end());
  if (checker_.has_truth()) {
    p_in_doubt_ = posterior_.mean(std::vector<double>(answers_.in_doubt.begin(), answers_.in_doubt.end()));
    return;
  }
  const double median = estimate()->value;
  for (const double value : answers_.values) holds_.push_back(value > median ? 1 : 0);
}

/// Tries other values for each parameter at points of both sides. To miss one would cost steps, not safety.
std::vector<bool> ParametricTest::influential_parameters(std::vector<bool> influential) {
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
  std::vector<double> values(prior_.model().functions.size());
  for (std::size_t axis = 0; axis < space.dimension(); ++axis) {
    Points changed = probes;
    for (std::size_t index = 0; index < probes.size(); ++index) {
      changed[index][axis] = space.draw(random_)[axis];
      if (!space.contains(changed[index], values)) changed[index][axis] = probes[index][axis];
    }
    const PointAnswers after = checker_.check(changed.coordinates());
    if (after.holds != before.holds || !std::ranges::equal(after.values, before.values, is_close))
      influential[axis] = true;
  }
  return influential;
}

std::optional<Estimate> ParametricTest::estimate() const {
  // If the doubt may be about an inner operator, the value need not be near the threshold.
  if (!checker_.has_value() || (p_in_doubt_ > 0 && !checker_.query())) return std::nullopt;
  return central_estimate(posterior_.sample(), answers_.values, terms_.confidence);
}

void ParametricTest::look() {
  read_posterior();
  truth_.reset();
  is_closing_ = false;
  if (!checker_.has_truth()) return;
  for (TiltedEProcess& process : e_processes_) process.settle();
  const bool likelier = p_holds() > 0.5;
  if (std::max(p_holds(), 1 - p_holds() - p_in_doubt_) < terms_.confidence) return;
  // The bound on the error holds at every moment at once, so a proof stands whatever comes after it.
  Refutation& other = refutations_[likelier ? 1 : 0];
  if (rule_ == StopRule::safe && other == Refutation::none) other = refute_other(likelier);
  if (rule_ == StopRule::posterior || other != Refutation::none) truth_ = likelier;
}

/// Against each losing point there are two supermartingales: the ratio of the winning side's marginal
/// likelihood to the point's own (Wasserman, Ramdas and Balakrishnan, 2020), and the tilted e-process.
/// By Ville's inequality, their mean at the true point reaches 1/α with probability at most α.
PointEvidence ParametricTest::evidence_for(bool truth) {
  const Likelihood all = tally_.likelihood();
  Likelihood some = all;
  for (std::size_t function = 0; function < some.taken.size(); ++function) {
    if (counted_[function]) continue;
    some.taken[function] = 0;
    if (!some.exposure.empty()) some.exposure[function] = 0;
  }
  const bool counts_all = some == all;
  if (!counts_all) narrowed_.update(some);
  const double before = (truth ? prior_p_holds_ : 1 - prior_p_holds_) + prior_share_margin;
  const double now = truth ? p_holds() : 1 - p_holds();
  const double share = terms_.has_system ? ratio_share : 1;
  const double log_ratio_share = std::log(share * now / std::clamp(before, least_prior_share, 1.0));
  const double wide = counts_all ? 1 : all_rows_share;
  const std::array offsets{log_ratio_share + std::log1p(-wide) + narrowed_.log_evidence(),
                           log_ratio_share + std::log(wide) + posterior_.log_evidence(), std::log1p(-share)};
  const double enough = -std::log1p(-terms_.confidence);
  const TiltedEProcess& process = e_processes_[truth ? 1 : 0];
  const auto mixture = [=, &process](auto likelihood, auto bets) {
    return [=, &process](const auto& where) {
      return log_sum(std::array{counts_all ? -HUGE_VAL : offsets[0] - (some.*likelihood)(where),
                                offsets[1] - (all.*likelihood)(where), offsets[2] + (process.*bets)(where)}) -
             enough;
    };
  };
  return {mixture(&Likelihood::log_at, &TiltedEProcess::log_value),
          mixture(&Likelihood::greatest_log_on, &TiltedEProcess::least_log_value)};
}

/// A search that finds no exception is no proof. It has to do where the boxes ran out on the border of a side
/// that was found. Where nothing could be bounded or found, it needs runs that have met each parameter.
Refutation ParametricTest::refute_other(bool truth) {
  const bool has_met_all = has_tried_each_parameter(prior_.model(), tally_);
  if ((!boxes_ || tally_.can_lose_track()) && !has_met_all && !sides_[truth ? 0 : 1].is_empty())
    return Refutation::none;
  Side& other = sides_[truth ? 0 : 1];
  const std::size_t seeds = other.seeds().size();
  const PointEvidence evidence = evidence_for(truth);
  const Refutation found = other.refute(evidence, thinned(posterior_.sample(), likely_points, random_));
  is_closing_ = found == Refutation::none &&
                std::min(p_holds(), 1 - p_holds()) < closing_doubt * (1 - terms_.confidence);
  if (other.seeds().size() > seeds) influential_ = influential_parameters(influential_);
  return found == Refutation::searched && seeds == 0 && !has_met_all ? Refutation::none : found;
}

Sample ParametricTest::posterior_given(bool truth) {
  const Sample& all = posterior_.sample();
  Sample some{Points(all.points.dimension())};
  const double mass = truth ? p_holds() : 1 - p_holds();
  for (std::size_t index = 0; index < all.size(); ++index) {
    if ((holds_[index] == 1) != truth || all.weights[index] == 0) continue;
    some.points.add(all.points[index]);
    some.weights.push_back(all.weights[index] / mass);
  }
  if (effective_size(some.weights) < least_draws_on_side && !sides_.empty()) {
    return sides_[truth ? 1 : 0].posterior(tally_.likelihood());
  }
  return some.size() > most_draws_on_side ? equally_weighted(thinned(some, most_draws_on_side, random_))
                                          : some;
}

void ParametricTest::aim() {
  if (!history_.empty() && history_.back().steps == tally_.steps()) history_.pop_back();
  if (const auto now = estimate()) history_.push_back({tally_.steps(), *now});
  contrast_.reset();
  if (truth_ && rule_ == StopRule::safe) return;
  Sample holds = posterior_given(true);
  Sample fails = posterior_given(false);
  if (holds.size() == 0 || fails.size() == 0) return;
  contrast_.emplace(prior_.model().functions, p_holds(), std::move(holds), std::move(fails),
                    functions_that_matter(prior_.model(), influential_));
  for (TiltedEProcess& process : e_processes_) process.aim(*contrast_);
}

}  // namespace assay
