#pragma once

#include "assay/campaign/findings.hpp"
#include "assay/check/regions/partition.hpp"

namespace assay {

/// Where in the space a property holds, as findings have it. Throws as `BoxChecker` does.
Regions feasible_set(const ParameterSpace& space, const Property& property,
                     double unknown_share = default_unknown_share);

/// A sentence for each parameter that the model allows far outside the range it was given by default.
std::vector<std::string> range_notes(const ParameterSpace& space);

}  // namespace assay
