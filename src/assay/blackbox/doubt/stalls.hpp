#pragma once

#include <optional>

#include "assay/blackbox/doubt/split.hpp"
#include "assay/blackbox/doubt/survey.hpp"

// A system that gets stuck need show no new output, so no single step gives it away. A run *waits* until it
// makes progress: until the formula has what it needs, or the model says that it cannot end well. These tests
// go by the waits that were seen, since a few misplaced steps give a model a way out of any stall.

namespace assay {

Waiting waiting_in(const Survey& survey, const RunStore& runs);

/// The step after which waits most clearly fail to end, if chance does not explain it.
std::optional<Trigger> stall_trigger(const Survey& survey, const RunStore& runs);

}  // namespace assay
