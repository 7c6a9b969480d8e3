#pragma once

#include "assay/parametric/design/planner.hpp"

namespace assay {

/// The same route, but a run ends as soon as what it has shown should bring the posterior probability of
/// either side to the confidence. It remembers the first steps of a run, up to some hundred histories.
Route cut_short(Route route, const Study& study, const Contrast& contrast, double p_holds);

}  // namespace assay
