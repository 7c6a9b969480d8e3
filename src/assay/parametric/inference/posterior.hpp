#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "assay/parametric/inference/prior.hpp"
#include "assay/parametric/inference/proposal.hpp"

namespace assay {

/// Weighted draws that follow a posterior as counts come in. New counts reweight the draws for as long as the
/// weights stay even. Then it draws afresh in closed form or by completions, or failing that by tempering.
class Posterior {
 public:
  enum class Sampler { conjugate, completions, tempering };

  /// The prior must outlive it.
  Posterior(const Prior& prior, Random random);

  /// It includes the earlier runs. Throws `InputError` if no valid point allows them.
  void update(const Likelihood& likelihood);
  /// Adds independent groups of draws, to make errors smaller and their estimates honest. False at the limit.
  bool grow();

  const Sample& sample() const { return sample_; }
  /// Changes whenever the points do.
  std::size_t edition() const { return edition_; }
  bool is_grown() const { return groups_ > 1; }
  Sampler sampler() const { return sampler_; }
  /// The logarithm of the marginal likelihood, on the scale of `Likelihood`.
  double log_evidence() const { return log_evidence_; }

  /// Of a quantity given for each draw: its mean, and the Monte Carlo standard error of that.
  double mean(std::span<const double> values) const { return weighted_mean(sample_.weights, values); }
  double error(std::span<const double> values) const {
    return error_of_mean(sample_.weights, values, groups_);
  }

  /// The mean point, or the nearest draw if the mean is not valid.
  std::vector<double> centre() const;

 private:
  void redraw(const Path& path);
  Sample draw_group(const std::optional<Proposal>& proposal);

  const Prior& prior_;
  Random random_;
  Likelihood likelihood_;
  Sample sample_;
  std::size_t groups_ = 1;
  std::size_t edition_ = 1;
  double fresh_effective_size_;
  double log_evidence_ = 0;
  Sampler sampler_ = Sampler::conjugate;
};

/// Reweights `sample` by the path's gain, and returns the logarithm of the mean factor. If that would leave
/// an effective size below `least_size`, it returns none and changes nothing.
std::optional<double> try_to_reweight(Sample& sample, const Path& path, double least_size);

}  // namespace assay
