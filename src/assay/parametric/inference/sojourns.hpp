#pragma once

#include <span>

#include "assay/parametric/inference/fit.hpp"

namespace assay {

/// Tests whether the times spent in each state are exponential, at its exit rate. `values` are those of the
/// model's functions.
Misfit assess_sojourns(const RowTally& tally, std::span<const double> values);

}  // namespace assay
