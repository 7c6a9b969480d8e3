#pragma once

#include <map>
#include <utility>
#include <vector>

#include "assay/learn/hypothesis.hpp"
#include "assay/learn/posterior/row_difference.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

inline constexpr std::uint32_t longest_dwell = 32;

/// By a state and the input whose loops count, then by their number. It leaves out visits with none.
using DwellTally = std::map<std::pair<StateId, InputId>, std::vector<RowCounts>>;

DwellTally tally_dwells(const Hypothesis& hypothesis, const RunStore& runs);

/// Unrolls a state's loops if the odds are that its probabilities depend on how long a run has stayed, as
/// with a timer. The search would merge the steps of such a chain, as all but one look alike. The first in a
/// chain is the state itself, and the others come after all of the hypothesis's.
Hypothesis with_dwells(const Hypothesis& hypothesis, const DwellTally& tally, double least_log_odds = 0);

}  // namespace assay
