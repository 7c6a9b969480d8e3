#pragma once

#include "assay/language/build.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// The chain that is left once `workload` picks the inputs. It has the same parameters, and its functions
/// begin with the model's.
ParametricModel induced_model(const ParametricModel& model, const Strategy& workload);

}  // namespace assay
