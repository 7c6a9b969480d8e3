#pragma once

#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

namespace assay::blackbox {

/// Whether a run's past foretells its next output better than the hypothesis's state does. Then the learner
/// has merged states that differ, and its large counts prove nothing. The smaller the `gap` between the gain
/// and the threshold, as a share of the range, the less of that is tolerated.
bool misfits(const Hypothesis& hypothesis, const RunStore& runs, double gap);

}  // namespace assay::blackbox
