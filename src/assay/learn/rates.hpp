#pragma once

#include <string>
#include <vector>

#include "assay/model/model.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Puts a model learned from `runs` into continuous time: a state whose steps have the measurement `time` is
/// left at the rate of their mean. It stays as it is if such a state takes several inputs, or there is none.
/// Returns a sentence for that, and for times that are not exponential.
std::vector<std::string> add_rates(Model& model, const RunStore& runs);

}  // namespace assay
