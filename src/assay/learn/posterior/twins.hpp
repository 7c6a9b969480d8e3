#pragma once

#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Gives a state a twin if its probabilities depend on the step before, as when a system
/// starts again after a crash but is more fragile. The search would charge for a whole new state, whereas a
/// twin has its state's outcomes and targets. Rows in which the two do not differ keep their joint counts.
Hypothesis with_twins(Hypothesis hypothesis, const RunStore& runs);

}  // namespace assay
