#pragma once

#include <span>
#include <string>

namespace assay {

struct ExponentialFit {
  double p_value = 1;   ///< It allows for the number of comparisons, and so may be above 1.
  std::string finding;  ///< What is oddest, such as `lasted 0.2 on average, where the model has 0.1`.
};

/// Tests whether some times are exponential at this rate, by their mean and by their counts in a few bands.
ExponentialFit test_exponential(std::span<const double> times, double rate);

}  // namespace assay
