#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "assay/mdp/objective.hpp"
#include "assay/mdp/solve.hpp"

namespace assay {

struct BatchOptions {
  /// The most that the bounds may differ by, as a share of the objective's value.
  double precision = default_precision;
  bool use_lanes = true;
  bool use_threads = true;
};

/// What a batch took.
struct BatchEffort {
  std::size_t operations = 0;     ///< Additions and multiplications in the inner loops, over all lanes.
  std::size_t single_solves = 0;  ///< Points that were handed to the single solver.
};

/// Solves one objective for many assignments of probabilities, or points. The graph is analysed once.
/// A point is a table of distinct probabilities, and each transition of the model reads one entry of it.
/// Results are sound, and depend neither on lanes and threads nor on the other points of the batch.
class BatchSolver {
 public:
  /// `entry` is by transition of the model that `objective` was made from. `reward_entry` is by choice of the
  /// objective, if the rewards vary too; they must be 0 just where the objective's are.
  BatchSolver(Objective objective, std::span<const std::uint32_t> entry, std::size_t entry_count,
              std::span<const std::uint32_t> reward_entry = {});

  /// `tables` holds the points one after another. Each result is the property's value (so `complemented`
  /// has been applied), as a mean over the starts.
  std::vector<Bounds> solve(std::span<const double> tables, const BatchOptions& options = {},
                            BatchEffort* effort = nullptr) const;

  const Objective& objective() const;

 private:
  struct Prepared;
  std::shared_ptr<const Prepared> prepared_;
};

}  // namespace assay
