#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/parametric/inference/tally.hpp"

namespace assay {

/// What the counts leave open, however many like them follow.
struct Ambiguity {
  std::vector<std::uint32_t> unseen;  ///< Parameters that no row that was tried depends on.
  /// Sets of parameters in which a change to one can be made up for by the others.
  std::vector<std::vector<std::uint32_t>> confounded;
};

/// Reads it from the Fisher information of the runs at `point`.
Ambiguity find_ambiguity(const RowTally& tally, std::span<const double> point);

}  // namespace assay
