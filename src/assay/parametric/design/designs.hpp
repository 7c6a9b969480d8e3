#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "assay/parametric/design/planner.hpp"
#include "assay/parametric/inference/contrast.hpp"
#include "assay/parametric/inference/fit.hpp"

namespace assay {

/// Chooses the next runs, given a contrast for each open property. None if no run could tell anything.
using ParametricDesign = std::optional<Route> (*)(const Planner&, std::span<const Contrast* const>);

/// `auto`, `confidence-gain` or `random`. Throws `InputError` for another name.
ParametricDesign parametric_design(std::string_view name);

/// Tests the model itself: runs that try the rows that have been tried least.
std::optional<Route> audit(const Planner& planner, const FitTest& test, const RowTally& tally);

/// Runs that try the rows of a suspected misfit again.
std::optional<Route> follow_up(const Planner& planner, const Misfit& misfit);

}  // namespace assay
