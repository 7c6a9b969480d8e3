#include "assay/parametric/inference/posterior.hpp"

#include <algorithm>
#include <cmath>

#include "assay/parametric/inference/completions.hpp"

namespace assay {
namespace {

/// Enough to steer by; `grow` is for the numbers that are reported.
constexpr std::size_t working_size = 1024;
constexpr std::size_t group_size = 2048;
/// A tempered group is this many points, taken again after each of a few rounds of moves.
constexpr std::size_t tempered_population = 512;
/// Fewer groups would give a poor estimate of the error.
constexpr std::size_t least_groups = 8;
constexpr std::size_t most_groups = 128;

void finish(Annealer& annealer) {
  if (annealer.finish()) return;
  throw InputError("the runs take transitions that the model gives probability 0 in the parameters' ranges");
}

}  // namespace

std::optional<double> try_to_reweight(Sample& sample, const Path& path, double least_size) {
  std::vector<double> gains(sample.size());
  for (std::size_t index = 0; index < gains.size(); ++index) {
    const LogDensity density = path.level(sample.points[index]);
    gains[index] = std::isinf(density.base) ? density.base : density.gain;
  }
  std::vector<double> weights = sample.weights;
  const double log_ratio = reweight(weights, gains);
  if (std::isinf(log_ratio) || effective_size(weights) < least_size) return std::nullopt;
  sample.weights = std::move(weights);
  return log_ratio;
}

Posterior::Posterior(const Prior& prior, Random random)
    : prior_(prior),
      random_(random),
      likelihood_(Likelihood::none(prior.model().functions)),
      sample_(equally_weighted(prior.draw(working_size, random_))),
      fresh_effective_size_(working_size) {}

void Posterior::update(const Likelihood& likelihood) {
  if (likelihood == likelihood_) return;
  const Path path = prior_.path(likelihood_, likelihood);
  likelihood_ = likelihood;
  if (const auto log_ratio = try_to_reweight(sample_, path, fresh_effective_size_ / 2)) {
    log_evidence_ += *log_ratio;
    return;
  }
  redraw(path);
  groups_ = 1;
  ++edition_;
  fresh_effective_size_ = effective_size(sample_.weights);
}

void Posterior::redraw(const Path& path) {
  if (sampler_ != Sampler::tempering) {
    if (auto draws = draw_by_completion(prior_, likelihood_, working_size, random_)) {
      sample_ = std::move(draws->sample);
      log_evidence_ = draws->log_evidence;
      sampler_ = draws->is_conjugate ? Sampler::conjugate : Sampler::completions;
      return;
    }
    sampler_ = Sampler::tempering;
  }
  Annealer annealer(sample_, path, working_size, random_);
  finish(annealer);
  sample_ = annealer.sample();
  log_evidence_ += annealer.log_mass();
}

/// Without a proposal, each group starts again from the prior, so the spread between groups shows poor mixing
/// too.
Sample Posterior::draw_group(const std::optional<Proposal>& proposal) {
  if (sampler_ != Sampler::tempering) {
    if (auto draws = draw_by_completion(prior_, likelihood_, group_size, random_)) {
      sampler_ = draws->is_conjugate ? Sampler::conjugate : Sampler::completions;
      return std::move(draws->sample);
    }
    sampler_ = Sampler::tempering;
  }
  const Path path = prior_.path(Likelihood::none(prior_.model().functions), likelihood_);
  if (auto drawn = proposal ? proposal->draw(path, group_size, random_) : std::nullopt)
    return *std::move(drawn);
  Annealer annealer(equally_weighted(prior_.draw(tempered_population, random_)), path, tempered_population,
                    random_);
  finish(annealer);
  Points points(prior_.space().dimension());
  while (points.size() < group_size && annealer.advance(1))
    points.add(annealer.sample().points.coordinates());
  return equally_weighted(std::move(points));
}

bool Posterior::grow() {
  if (groups_ == most_groups) return false;
  // With hidden steps or rates, no closed form comes first and tempering would take most of the time.
  const auto proposal = likelihood_.hidden_size > 0 || !likelihood_.exposure.empty()
                            ? std::optional(Proposal(sample_))
                            : std::nullopt;
  const std::size_t kept = is_grown() ? groups_ : 0;
  if (kept == 0) sample_ = {Points(prior_.space().dimension())};
  groups_ = std::clamp(kept + kept / 2, least_groups, most_groups);
  for (double& weight : sample_.weights) weight *= static_cast<double>(kept) / static_cast<double>(groups_);
  for (std::size_t count = kept; count < groups_; ++count) {
    const Sample group = draw_group(proposal);
    sample_.points.add(group.points.coordinates());
    for (const double weight : group.weights)
      sample_.weights.push_back(weight / static_cast<double>(groups_));
  }
  ++edition_;
  fresh_effective_size_ = effective_size(sample_.weights);
  return true;
}

std::vector<double> Posterior::centre() const {
  std::vector<double> middle(sample_.points.dimension());
  for (std::size_t axis = 0; axis < middle.size(); ++axis) middle[axis] = mean(sample_.points.column(axis));
  std::vector<double> values(likelihood_.taken.size());
  if (prior_.space().contains(middle, values)) return middle;
  std::vector<double> distances(sample_.size());
  for (std::size_t index = 0; index < distances.size(); ++index) {
    for (std::size_t axis = 0; axis < middle.size(); ++axis) {
      distances[index] += std::pow(sample_.points[index][axis] - middle[axis], 2);
    }
  }
  const std::span<const double> nearest =
      sample_.points[std::ranges::min_element(distances) - distances.begin()];
  return {nearest.begin(), nearest.end()};
}

}  // namespace assay
