#pragma once

#include "assay/learn/posterior/residuals.hpp"
#include "assay/learn/posterior/value_estimate.hpp"

namespace assay {

/// Moves an estimate towards what the strategy earned on its own runs, by the posterior chance that the
/// hypothesis, which gives it the value `modelled`, is biased. `sign` is that of the optimum's direction, or
/// 0 if there is only one strategy. The interval is to reach so many standard `deviations`.
ValueEstimate following_runs(const ValueEstimate& estimate, double modelled, const Residual& residual,
                             double sign, bool is_probability, double deviations);

}  // namespace assay
