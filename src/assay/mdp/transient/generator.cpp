#include "assay/mdp/transient/generator.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

/// So that every state keeps a chance to stay, and the steps are not periodic.
constexpr double rate_margin = 1.02;
/// An operation of squaring takes as long as this many of a step.
constexpr double squaring_cost = 4;
/// Squaring needs memory for two matrices of this many rows.
constexpr double most_rows_to_square = 5000;
/// Where rounding keeps the bounds of stepping apart, squaring is worth some seconds.
constexpr double affordable_operations = 3e10;

}  // namespace

std::vector<Bounds> expect(const Generator& generator, Expectation expectation) {
  const double scale = generator.size() == 0 ? 0 : std::ranges::max(expectation.worth);
  if (scale == 0) return std::vector<Bounds>(expectation.from.size());
  for (double& worth : expectation.worth) worth /= scale;
  double rate = 1e-3 / expectation.duration;
  for (std::size_t state = 0; state < generator.size(); ++state) {
    rate = std::max(rate, rate_margin * static_cast<double>(generator.leaving(state)));
  }

  const double steps = rate * expectation.duration;
  const auto rows = static_cast<double>(generator.size());
  const double each_step = rows + static_cast<double>(generator.rates.transition_count()) + 20;
  const double squaring = squaring_cost * rows * (rows * rows * std::log2(2 + steps) + 300 * each_step);
  const bool squaring_pays = rows <= most_rows_to_square && 2 * squaring < steps * each_step;
  std::optional<std::vector<Bounds>> found =
      expect_by_steps(generator, expectation, rate, squaring_pays ? squaring / each_step : infinity);
  const auto is_wide = [&](Bounds bounds) {
    return bounds.upper - bounds.lower >
           std::max(expectation.precision, default_precision) * bounds.lower + least_value;
  };
  if (!found) {
    found = expect_by_squaring(generator, expectation, rate);
  } else if (squaring < affordable_operations && std::ranges::any_of(*found, is_wide)) {
    const std::vector<Bounds> squared = expect_by_squaring(generator, expectation, rate);
    for (std::size_t at = 0; at < squared.size(); ++at) {
      Bounds& bounds = (*found)[at];
      bounds = {std::max(bounds.lower, squared[at].lower), std::min(bounds.upper, squared[at].upper)};
    }
  }
  for (Bounds& bounds : *found) {
    bounds = {bounds.lower * scale * (1 - rounding_error(0)), bounds.upper * scale * (1 + rounding_error(0))};
  }
  return *std::move(found);
}

}  // namespace assay
