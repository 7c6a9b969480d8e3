#pragma once

#include <optional>
#include <span>

#include "assay/stats/bounded_mean.hpp"

namespace assay {

/// What a stationary series says of its mean. This is no theorem: it takes the correlation that the series
/// has shown for all that there is.
struct LongRunMean {
  double mean = 0;
  double lower = 0;
  double upper = 0;
  /// How many numbers in a row are worth one independent number.
  double correlation_time = 1;
  std::optional<BoundedMean::Side> side;  ///< Of the threshold, if it is shown.
};

/// The bets of `BoundedMean`, tempered by the correlation time. Without a range, the interval is Student's on
/// batch means. The series must not be empty.
LongRunMean long_run_mean(std::span<const double> series, double least, double greatest,
                          std::optional<double> threshold, bool is_binary, double confidence);

}  // namespace assay
