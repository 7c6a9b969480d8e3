#include "assay/stats/exponential.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "assay/stats/tails.hpp"

namespace assay {
namespace {

/// The chances of lasting past the ends of the bands in which times are counted. Times that are too regular
/// miss the first, and those that are too spread crowd the first and the last.
constexpr std::array band_ends{1.0, 0.85, 0.55, 0.25, 0.05, 0.0};

}  // namespace

ExponentialFit test_exponential(std::span<const double> times, double rate) {
  const auto time_of = [&](double chance) { return std::abs(std::log(chance)) / rate; };
  const auto stays = static_cast<double>(times.size());
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  const double longer = chi_squared_tail(2 * rate * total, 2 * stays);
  double least = std::min(longer, 1 - longer);
  std::string finding =
      fmt::format("lasted {:.3g} on average, where the model has {:.3g}", total / stays, 1 / rate);
  for (std::size_t band = 1; band < band_ends.size(); ++band) {
    const double from = time_of(band_ends[band - 1]);
    const double to = time_of(band_ends[band]);
    const auto count = static_cast<double>(
        std::ranges::count_if(times, [&](double time) { return from <= time && time < to; }));
    const double chance = band_ends[band - 1] - band_ends[band];
    const double tail = binomial_tail(count, stays, chance);
    if (tail >= least) continue;
    least = tail;
    finding = fmt::format(
        "lasted from {:.3g} to {:.3g} in {:.0f} cases, where exponential times would in about {:.0f}", from,
        to, count, chance * stays);
  }
  return {2 * band_ends.size() * least, finding};
}

}  // namespace assay
