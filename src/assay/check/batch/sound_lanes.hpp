#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "assay/check/batch/batch_solver.hpp"
#include "assay/check/batch/schedule.hpp"

namespace assay {

/// Calls `solve` with the first and the number of each part of some points, on threads if `work`, in
/// transitions for each point, pays for them.
void solve_in_parts(std::size_t points, std::size_t work, const BatchOptions& options,
                    const std::function<void(std::size_t, std::size_t)>& solve);

std::vector<std::uint32_t> distinct_entries(std::span<const std::uint32_t> entries);

inline bool is_precise(Bounds bounds, double precision) {
  return bounds.lower >= bounds.upper * (1 - precision);
}

/// Bounds the relative rounding error of solving it.
double rounding_error(const Schedule& schedule);

/// The results of `solve_in_lanes` with their rounding errors, and NaN where arithmetic left its range.
std::vector<Bounds> solve_soundly(const Schedule& schedule, std::span<const double> tables,
                                  std::size_t entry_count, const BatchOptions& options, BatchEffort& effort);

}  // namespace assay
