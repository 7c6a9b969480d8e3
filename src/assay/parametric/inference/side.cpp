#include "assay/parametric/inference/side.hpp"

#include <algorithm>
#include <cmath>

#include "assay/parametric/inference/posterior.hpp"
#include "assay/stats/sampling/minimise.hpp"

namespace assay {
namespace {

constexpr std::size_t scouting_draws = 1024;
constexpr std::size_t population = 256;
/// With fewer seeds than this the side is small, so it is searched for, and they are spread over it.
constexpr std::size_t plenty_of_seeds = 64;
constexpr int spreading_rounds = 4;
/// How many points are pushed to the edges of the space.
constexpr std::size_t pushed_points = 8;
/// The search by value ends when it could gain no more than about a thousandth of the threshold.
constexpr double nats_per_threshold = 50;
/// A search goes on until an exception has this many nats to spare, so that it lasts for a while.
constexpr double lasting_margin = 0.5;

}  // namespace

Side::Side(const Prior& prior, const PointChecker& checker, const BoxChecker* boxes, bool truth,
           Random random)
    : prior_(prior),
      checker_(checker),
      boxes_(boxes),
      truth_(truth),
      random_(random),
      seeds_(prior.space().dimension()),
      exceptions_(prior.space().dimension()) {
  Points scouts(prior.space().dimension());
  while (scouts.size() < scouting_draws) scouts.add(prior.space().draw(random_));
  Points found = members(scouts);
  if (found.size() >= plenty_of_seeds) {
    seeds_ = std::move(found);
    return;
  }
  if (found.empty()) found = members(search_by_value(scouts));
  if (found.empty()) found = members(on_edges(scouts, prior.flat_path()));
  if (found.empty()) {
    is_empty_ = is_proved_by({});
  } else {
    add_seeds(found);
  }
}

void Side::add_seeds(const Points& points) {
  const Path flat = confined(prior_.flat_path());
  Annealer spreader(equally_weighted(points), flat, population, random_);
  for (int round = 0; round < spreading_rounds; ++round) spreader.advance(1);
  seeds_.add(spreader.sample().points.coordinates());
  seen_.reset();
}

bool Side::is_proved_by(const PointEvidence& evidence) {
  if (boxes_ == nullptr) return false;
  const BoxFinding finding = search_boxes(*boxes_, truth_, evidence);
  if (!finding.exception.empty()) {
    Points found(seeds_.dimension());
    found.add(finding.exception);
    exceptions_.add(finding.exception);
    add_seeds(found);
  }
  return finding.is_proved;
}

Points Side::members(const Points& points) const {
  const PointAnswers answers = checker_.check(points.coordinates());
  Points found(points.dimension());
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (answers.may_be(index, truth_)) found.add(points[index]);
  }
  return found;
}

Path Side::confined(Path path) const {
  path.admits = [this](const Points& points) {
    const PointAnswers answers = checker_.check(points.coordinates());
    std::vector<bool> admitted(points.size());
    for (std::size_t index = 0; index < points.size(); ++index)
      admitted[index] = answers.may_be(index, truth_);
    return admitted;
  };
  return path;
}

/// Where a probability is 0 the value can jump, and no sampler lands there. So points are pushed to the ends
/// of their ranges, one parameter alone and then more and more, wherever the path allows it.
Points Side::on_edges(const Points& points, const Path& path) const {
  Points found(points.dimension());
  const auto push = [&](std::vector<double>& point, const Simplex& simplex, std::size_t axis, bool upwards) {
    std::vector<double> moved = point;
    moved[axis] = simplex.origin + (upwards ? simplex.width : 0);
    for (const std::uint32_t other : simplex.parameters)
      moved[axis] -= upwards && other != axis ? point[other] : 0;
    const LogDensity density = path.level(moved);
    if (!std::isfinite(density.base + density.gain)) return;
    found.add(point = moved);
  };
  for (std::size_t index = 0; index < std::min(pushed_points, points.size()); ++index) {
    std::vector<double> further(points[index].begin(), points[index].end());
    for (const Simplex& simplex : prior_.space().simplices()) {
      for (const std::uint32_t axis : simplex.parameters) {
        for (const bool upwards : {index % 2 == 0, index % 2 == 1}) {
          std::vector<double> alone(points[index].begin(), points[index].end());
          push(alone, simplex, axis, upwards);
          push(further, simplex, axis, upwards);
        }
      }
    }
  }
  return found;
}

/// Follows the value towards the threshold, from the other side of it.
Points Side::search_by_value(const Points& starts) {
  Points found(starts.dimension());
  if (!checker_.threshold() || !checker_.has_value() || checker_.truth_by_graph()) return found;
  const double threshold = *checker_.threshold();
  const Path flat = prior_.flat_path();
  Path path = flat;
  path.level = [&](std::span<const double> point) {
    LogDensity density = flat.level(point);
    if (std::isinf(density.base)) return density;
    const PointAnswers answers = checker_.check(point);
    const double distance = std::abs(answers.values[0] - threshold) / std::max(threshold, 1e-9);
    density.gain = answers.may_be(0, truth_) ? 1 : -nats_per_threshold * std::log1p(distance);
    return density;
  };
  found.add(minimise(starts, path, 0, random_).point);
  return found;
}

void Side::start_from_prior() {
  seen_ = Likelihood::none(prior_.model().functions);
  sample_ = equally_weighted(seeds_);
  if (seeds_.empty()) return;
  const Path to_prior = prior_.path(*seen_, *seen_);
  Path path = confined(to_prior);
  path.level = [&](std::span<const double> point) -> LogDensity {
    const double log_prior = to_prior.level(point).base;
    return std::isinf(log_prior) ? LogDensity{log_prior, 0} : LogDensity{0, log_prior};
  };
  Annealer annealer(sample_, path, population, random_);
  annealer.finish();
  sample_ = annealer.sample();
}

const Sample& Side::posterior(const Likelihood& likelihood) {
  if (!seen_) start_from_prior();
  if (sample_.size() == 0 || likelihood == seen_) return sample_;
  const Path path = confined(prior_.path(*seen_, likelihood));
  seen_ = likelihood;
  if (try_to_reweight(sample_, path, 0.7 * population)) return sample_;
  Annealer annealer(sample_, path, population, random_);
  sample_ = annealer.finish() ? annealer.sample() : Sample{Points(seeds_.dimension())};
  return sample_;
}

bool Side::finds_exception(const Points& starts, const Path& path) {
  if (starts.empty()) return false;
  const Minimum least = minimise(starts, path, -lasting_margin, random_);
  if (least.floor >= 0) return false;
  exceptions_.add(least.point);
  return true;
}

bool Side::finds_exception(const PointEvidence& evidence, const Points& likely) {
  const Path path =
      confined(prior_.flat_path([&](std::span<const double> values) { return -evidence.at(values); }));
  const auto has_exception = [&](const Points& points) {
    for (std::size_t index = 0; index < points.size(); ++index) {
      if (path.level(points[index]).gain > 0) return true;
    }
    return false;
  };
  if (has_exception(exceptions_) || has_exception(sample_.points)) return true;
  Points near = members(likely);
  near.add(exceptions_.coordinates());
  near.add(sample_.points.coordinates());
  if (has_exception(near) || finds_exception(near, path)) return true;
  if (finds_exception(members(on_edges(likely, path)), path)) return true;
  if (!finds_exception(seeds_, path)) return false;
  // The side's posterior had lost track of a part of it.
  seen_.reset();
  return true;
}

Refutation Side::refute(const PointEvidence& evidence, const Points& likely) {
  if (finds_exception(evidence, likely)) return Refutation::none;
  const std::size_t known = exceptions_.size();
  if (is_empty_ || is_proved_by(evidence)) return Refutation::proved;
  return exceptions_.size() > known ? Refutation::none : Refutation::searched;
}

}  // namespace assay
