#include "assay/mdp/transient/poisson.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace assay {

double Poisson::least_count(double mean) {
  // The lower tail is lighter than a normal distribution's.
  return mean - 38 * std::sqrt(mean);
}

Poisson::Poisson(double mean) {
  constexpr long double negligible = 1e-305L;
  const auto mode = static_cast<std::size_t>(mean);
  std::vector<long double> weights{1};
  for (first_ = mode; first_ > 0 && weights.back() > negligible; --first_) {
    weights.push_back(weights.back() * first_ / mean);
  }
  std::ranges::reverse(weights);
  for (std::size_t count = mode + 1; weights.back() > negligible; ++count) {
    weights.push_back(weights.back() * mean / count);
  }
  const long double total = std::accumulate(weights.begin(), weights.end(), 0.0L);
  exactly_.resize(weights.size());
  more_than_ = excess_ = exactly_;
  long double more = 0;
  long double excess = 0;
  for (std::size_t at = weights.size(); at-- > 0;) {
    exactly_[at] = static_cast<double>(weights[at] / total);
    more_than_[at] = static_cast<double>(more);
    excess_[at] = static_cast<double>(excess);
    excess += more;
    more += weights[at] / total;
  }
}

}  // namespace assay
