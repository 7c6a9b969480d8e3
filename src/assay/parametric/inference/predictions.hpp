#pragma once

#include <span>
#include <vector>

#include "assay/parametric/inference/fit.hpp"

// What the model predicted for each step of the stretches, given the steps before it. `values` are those of
// its functions.

namespace assay {

/// By step: the logarithm of the chance of the reply that came.
std::vector<double> log_predictions(const RowTally& tally, std::span<const double> values);

/// Tests whether each reply came as often as predicted, for each input and the two observations before it.
Misfit assess_predictions(const RowTally& tally, std::span<const double> values);

}  // namespace assay
