#pragma once

#include "assay/learn/design/batch_plan.hpp"
#include "assay/learn/product.hpp"

namespace assay {

/// Where progress is silent, plays the routines that may be as good as the graph's best strategy. Returns how
/// much of `share` that took.
double race_routines(BatchPlan& plan, const Questions& questions, double share);

}  // namespace assay
