#pragma once

#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Gives a state a twin if the odds are that its probabilities depend on the step before, as when a system
/// starts again after a crash but is more fragile. The search would charge for a whole new state, whereas a
/// twin has its state's outcomes and targets. A row that is too thin to divide gives both its joint counts.
Hypothesis with_twins(Hypothesis hypothesis, const RunStore& runs, double least_log_odds = 0);

}  // namespace assay
