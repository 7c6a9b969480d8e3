#pragma once

#include "assay/parametric/design/planner.hpp"
#include "assay/parametric/inference/contrast.hpp"

namespace assay {

/// The same route, but a run ends as soon as what it has shown should bring the posterior probability of
/// either side to `confidence`. It remembers the first steps of a run, up to some hundred histories.
Route cut_short(Route route, const ParametricModel& model, const RowTally& tally, const Contrast& contrast,
                double confidence);

}  // namespace assay
