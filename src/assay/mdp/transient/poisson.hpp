#pragma once

#include <cstddef>
#include <vector>

namespace assay {

/// A Poisson distribution, without the counts at either end whose chances are below 1e-300. The chances are
/// found from the mode outwards, so that none underflows however large the mean (Fox and Glynn, 1988).
class Poisson {
 public:
  explicit Poisson(double mean);

  /// No count below this has a chance worth keeping.
  static double least_count(double mean);

  double exactly(std::size_t count) const { return count < first_ ? 0 : at(exactly_, count); }
  double more_than(std::size_t count) const { return count < first_ ? 1 : at(more_than_, count); }
  /// The sum of `more_than` over all greater counts.
  double excess_over(std::size_t count) const {
    return count < first_ ? excess_.front() + static_cast<double>(first_ - count) : at(excess_, count);
  }

 private:
  double at(const std::vector<double>& table, std::size_t count) const {
    return count - first_ < table.size() ? table[count - first_] : 0;
  }

  std::size_t first_ = 0;
  std::vector<double> exactly_;
  std::vector<double> more_than_;
  std::vector<double> excess_;
};

}  // namespace assay
