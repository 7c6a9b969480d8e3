#pragma once

#include <vector>

#include "assay/campaign/findings.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// The quantiles of each measure that steps have reported: overall, and then with its commonest outputs.
std::vector<MeasurementSummary> summarise_measurements(const RunStore& runs, const Alphabet& alphabet);

}  // namespace assay
