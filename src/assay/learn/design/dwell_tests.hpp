#pragma once

#include <span>

#include "assay/learn/design/batch_plan.hpp"

namespace assay {

/// A loop looks like a waste of time, but it may run down a timer. So these runs follow the strategies,
/// repeat one loop on their way some number of times, and go on.
///
/// `frequencies` are the rows' shares of the strategies' steps. The larger the campaign's `budget`, the
/// longer they dwell. Their runs end at the `horizon`. Returns how much of `share` they took.
double test_dwells(BatchPlan& plan, std::span<const double> frequencies, double share, double budget,
                   double horizon);

}  // namespace assay
