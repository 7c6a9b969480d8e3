#pragma once

namespace assay {

/// A query's value on the system, and bounds that enclose it with some confidence.
struct ValueEstimate {
  double value = 0;
  double lower = 0;
  double upper = 0;
  /// How much of the interval's width is there only for inputs that were never tried.
  double untried_width = 0;
};

}  // namespace assay
