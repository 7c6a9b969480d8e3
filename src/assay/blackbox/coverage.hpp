#pragma once

#include <cstdint>

#include "assay/blackbox/doubt/survey.hpp"
#include "assay/campaign/inquiry.hpp"

namespace assay {

/// What the runs still lack before a verdict may rest on the model, though no row of it is in doubt.
struct Coverage {
  /// To rule out a first output that was never seen. It may be infinite.
  double missing_runs = 0;
  /// A fault that comes with age shows only in long runs, which no other test asks for.
  std::size_t missing_long_runs = 0;
  std::uint32_t long_run_steps = 0;

  bool is_complete() const { return missing_runs == 0 && missing_long_runs == 0; }
};

/// The runs that rule out a surprise in so many of them that `gain` would be on the other side of the bar.
double runs_against_surprise(const Survey& survey, double gain, double evidence);

/// `gain` is what the model expects of the strategy that the verdict rests on.
Coverage coverage_of(const Survey& survey, double gain, const RunStore& runs, const Terms& terms);

}  // namespace assay
