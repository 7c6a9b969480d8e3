#pragma once

#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

inline constexpr std::uint32_t longest_dwell = 32;

/// Unrolls a state's loops if the odds are that its probabilities depend on how long a run has stayed, as
/// with a timer. The search would merge the steps of such a chain, as all but one look alike. The first in a
/// chain is the state itself, and the others come after all of the hypothesis's.
Hypothesis with_dwells(const Hypothesis& hypothesis, const RunStore& runs, double least_log_odds = 0);

}  // namespace assay
