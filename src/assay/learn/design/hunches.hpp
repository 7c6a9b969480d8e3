#pragma once

#include "assay/learn/design/batch_plan.hpp"

namespace assay {

/// Other plans take the hypothesis at its word. This plays the strategies that would be better if a row had
/// an outcome that rows like it have, or a state had a twin. Returns how much of `share` it took.
double follow_hunches(BatchPlan& plan, const Questions& questions, double share);

}  // namespace assay
