#pragma once

#include <cstddef>
#include <span>

#include "assay/check/batch/schedule.hpp"
#include "assay/check/batch/uniformised.hpp"
#include "assay/mdp/solve.hpp"

namespace assay {

/// Some points of a batch, and the place for their results.
struct LaneWork {
  const Schedule& schedule;
  std::span<const double> tables;
  std::size_t entry_count = 0;
  double precision = 0;
  bool use_lanes = true;
  /// The objective's values, up to rounding. They are NaN where a point did not converge, and mean nothing
  /// where a probability is not positive.
  std::span<Bounds> results;
};

/// Solves as many points at a time as the processor's vectors hold. Returns the number of operations.
std::size_t solve_in_lanes(const LaneWork& work);
std::size_t uniformise_in_lanes(const UniformWork& work);

}  // namespace assay
