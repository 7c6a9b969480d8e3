#pragma once

#include "assay/campaign/findings.hpp"
#include "assay/workload/count.hpp"

namespace assay {

/// Gives `result` the likeliest of the counted runs that broke the requirement, and the inputs and states
/// that such runs come with.
void explain_failures(const Count& count, const RunStore& runs, const Alphabet& alphabet, Result& result);

}  // namespace assay
