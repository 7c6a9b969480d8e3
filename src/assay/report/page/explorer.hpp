#pragma once

#include <span>
#include <string>

#include "assay/campaign/findings.hpp"

namespace assay {

/// The model as a graph to zoom and search, with each state's rows beside it. If `result` is not null, its
/// strategy is marked, and gets a view of its own.
std::string model_explorer(const Model& model, const Result* result, std::span<const Change> changes = {});

}  // namespace assay
