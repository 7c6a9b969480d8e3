#pragma once

#include <span>

#include "assay/campaign/findings.hpp"

namespace assay {

/// The value of a recorded run, or the mean of a stretch of one, and how many steps have passed by its end.
struct Observation {
  double value = 0;
  std::size_t steps = 0;
};

/// Gives `result` the value in each of up to ten periods, and says in its reason if they differ by more than
/// chance. The observations are in order of time, and about independent.
void describe_periods(std::span<const Observation> observations, double confidence, Result& result);

}  // namespace assay
