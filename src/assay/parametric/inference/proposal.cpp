#include "assay/parametric/inference/proposal.hpp"

#include <cmath>
#include <random>

namespace assay {
namespace {

/// Tails this heavy cover a skewed posterior.
constexpr double degrees_of_freedom = 5;
constexpr double least_even_share = 0.15;
/// For each draw that is valid.
constexpr std::size_t most_proposals = 20;

}  // namespace

Proposal::Proposal(const Sample& sample) {
  for (std::size_t row = 0; row < sample.points.dimension(); ++row) {
    mean_.push_back(weighted_mean(sample.weights, sample.points.column(row)));
    root_.emplace_back();
    for (std::size_t column = 0; column <= row; ++column) {
      double rest = 0;
      for (std::size_t index = 0; index < sample.size(); ++index) {
        const std::span<const double> point = sample.points[index];
        rest += sample.weights[index] * (point[row] - mean_[row]) * (point[column] - mean_[column]);
      }
      for (std::size_t inner = 0; inner < column; ++inner) rest -= root_[row][inner] * root_[column][inner];
      root_[row].push_back(column == row ? std::sqrt(rest) : rest / root_[column][column]);
    }
  }
}

std::optional<Sample> Proposal::draw(const Path& path, std::size_t size, Random& random) const {
  const std::size_t dimension = mean_.size();
  Points points(dimension);
  std::vector<double> log_weights;
  std::normal_distribution<double> normal;
  std::chi_squared_distribution<double> chi_squared(degrees_of_freedom);
  for (std::size_t tries = 0; points.size() < size; ++tries) {
    if (tries == most_proposals * size) return std::nullopt;
    const double scale = std::sqrt(degrees_of_freedom / chi_squared(random));
    std::vector<double> point = mean_;
    double squares = 0;
    for (std::size_t column = 0; column < dimension; ++column) {
      const double offset = scale * normal(random);
      squares += offset * offset;
      for (std::size_t row = column; row < dimension; ++row) point[row] += root_[row][column] * offset;
    }
    const LogDensity level = path.level(point);
    if (!std::isfinite(level.base + level.gain)) continue;
    points.add(point);
    log_weights.push_back(level.base + level.gain +
                          (degrees_of_freedom + dimension) / 2 * std::log1p(squares / degrees_of_freedom));
  }
  Sample sample = equally_weighted(std::move(points));
  reweight(sample.weights, log_weights);
  if (effective_size(sample.weights) < least_even_share * static_cast<double>(size)) return std::nullopt;
  return sample;
}

}  // namespace assay
