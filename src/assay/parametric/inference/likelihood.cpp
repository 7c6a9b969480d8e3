#include "assay/parametric/inference/likelihood.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

double Likelihood::log_at(std::span<const double> values) const {
  double sum = hidden_size == 0 ? 0 : hidden->log_probability(values, hidden_size, hidden_size).before;
  for (std::size_t function = 0; function < taken.size(); ++function) {
    if (taken[function] > 0) sum += taken[function] * std::log(std::max(values[function], 0.0));
  }
  for (std::size_t function = 0; function < exposure.size(); ++function) {
    if (exposure[function] > 0) sum -= exposure[function] * values[function];
  }
  return sum;
}

/// The logarithm lies below its tangent. Of hidden steps, it knows only that their probability is at most 1.
double Likelihood::greatest_log_on(const AffineBox& box) const {
  std::vector<double> slopes(taken.size());
  double by_ranges = 0;
  double by_tangents = 0;
  for (std::size_t function = 0; function < taken.size(); ++function) {
    if (taken[function] == 0) continue;
    by_ranges += taken[function] * std::log(std::max(box.ranges()[function].upper, 0.0));
    by_tangents += taken[function] * (std::log(box.middles()[function]) - 1);
    slopes[function] = taken[function] / box.middles()[function];
  }
  for (std::size_t function = 0; function < exposure.size(); ++function) {
    if (exposure[function] == 0) continue;
    by_ranges -= exposure[function] * box.ranges()[function].lower;
    slopes[function] -= exposure[function];
  }
  return std::fmin(by_ranges, by_tangents + box.greatest(slopes));
}

}  // namespace assay
