#include "assay/learn/evidence/row_prior.hpp"

#include <cmath>
#include <numbers>

namespace assay::evidence {
namespace {

/// Of the Dirichlet process. Below 1, so that a rare outcome is no great surprise.
constexpr double concentration = 0.7;

}  // namespace

RowPrior::RowPrior(double certain_share)
    : certain_share_(certain_share),
      log_concentration_(std::log(concentration)),
      log_scale_(std::log1p(-certain_share) + log_gamma(concentration)) {}

/// Stirling's series: quicker than `std::lgamma`, which also writes to a global.
double RowPrior::log_gamma(double x) {
  double product = 1;
  while (x < 16) product *= x++;
  const double series = (1.0 / 12 - 1 / (360 * x * x)) / x + std::log(2 * std::numbers::pi) / 2;
  return (x - 0.5) * std::log(x) - x + series - (product == 1 ? 0 : std::log(product));
}

double RowPrior::single(std::uint32_t total) const {
  const double by_chance = std::exp(log_concentration_ + several(total) + repeats(total));
  return std::log(certain_share_ + by_chance) - repeats(total);
}

double RowPrior::several(std::uint32_t total) const {
  return log_scale_ - log_gamma(concentration + total);
}

}  // namespace assay::evidence
