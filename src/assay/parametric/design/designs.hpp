#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "assay/parametric/design/planner.hpp"

namespace assay {

/// Chooses the next runs, given a contrast for each open property. None if no run could tell anything.
using ParametricDesign = std::optional<Route> (*)(const Study&, std::span<const Contrast* const>);

/// `auto`, `confidence-gain` or `random`. Throws `InputError` for another name.
ParametricDesign parametric_design(std::string_view name);

}  // namespace assay
