#pragma once

#include <optional>
#include <vector>

#include "assay/stats/sampling/annealer.hpp"

namespace assay {

/// A t distribution with about the mean and covariance of a sample, for importance sampling. It takes one
/// look at the density for a draw, where tempering takes dozens.
class Proposal {
 public:
  explicit Proposal(const Sample& sample);

  /// From the end of the path. None if the weights are too uneven to trust.
  std::optional<Sample> draw(const Path& path, std::size_t size, Random& random) const;

 private:
  std::vector<double> mean_;
  std::vector<std::vector<double>> root_;  ///< Cholesky's factor of the covariance.
};

}  // namespace assay
