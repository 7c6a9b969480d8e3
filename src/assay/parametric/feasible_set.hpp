#pragma once

#include "assay/campaign/findings.hpp"
#include "assay/check/regions/partition.hpp"
#include "assay/parametric/inference/prior_text.hpp"

namespace assay {

/// Where in the space a property holds, as findings have it. Throws as `BoxChecker` does.
Regions feasible_set(const ParameterSpace& space, const Property& property,
                     double unknown_share = default_unknown_share);

/// Throws `InputError` if a model with rates has a parameter that may be far above 1, and no range for it.
void require_rate_ranges(const ParametricModel& model, const StatedPrior& stated);

/// A sentence for each parameter that the model allows far outside the range it was given by default.
std::vector<std::string> range_notes(const ParameterSpace& space);

}  // namespace assay
