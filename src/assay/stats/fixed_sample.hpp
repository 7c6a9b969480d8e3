#pragma once

#include <cstddef>

// Two-sided intervals for a sample whose size was fixed beforehand.

namespace assay {

/// The ends of Clopper and Pearson's interval for a probability.
double least_probability(std::size_t successes, std::size_t trials, double confidence);
double greatest_probability(std::size_t successes, std::size_t trials, double confidence);

/// A mean and its spread, gathered one number at a time (Welford, 1962).
class RunningMean {
 public:
  void add(double number);

  double mean() const;
  double variance() const { return count_ < 2 ? 0 : squares_ / static_cast<double>(count_ - 1); }
  /// Half the width of Student's interval, which is approximate unless the numbers are normal.
  double margin(double confidence) const;

 private:
  std::size_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
  bool is_infinite_ = false;
};

}  // namespace assay
