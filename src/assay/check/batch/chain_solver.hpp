#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "assay/check/batch/batch_solver.hpp"
#include "assay/check/batch/entries.hpp"
#include "assay/check/batch/schedule.hpp"
#include "assay/check/batch/uniformised.hpp"

namespace assay {

/// The batch solver for what comes down to no objective: the long run of a chain, and bounds on its time.
class ChainSolver {
 public:
  /// None if the model has choices or states that take no time, if the time has no end, or if eliminating
  /// would fill in too much. It adds to `entries`.
  static std::optional<ChainSolver> prepare(const ParametricModel& model, const Compiled& compiled,
                                            Entries& entries);

  /// As `BatchSolver::solve`, but the points that need the single solver are left with imprecise bounds.
  std::vector<Bounds> solve(std::span<const double> tables, std::size_t entry_count,
                            const BatchOptions& options, BatchEffort& effort) const;

 private:
  using Plan = std::variant<Schedule, Uniformised>;

  explicit ChainSolver(Plan plan) : plan_(std::move(plan)) {}

  Plan plan_;
};

}  // namespace assay
