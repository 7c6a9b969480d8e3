#pragma once

#include "assay/blackbox/doubt/play_out.hpp"

// Tests of whether a run's past foretells its next step better than the model's state does. Then the model
// has merged states that differ, and its large counts prove nothing. The smaller the `gap` between the gain
// and the bar, as a share of the range, the less of that is tolerated.

namespace assay {

/// For the next output.
bool misses_outputs(const Hypothesis& hypothesis, const RunStore& runs, double gap);

/// For the risk that the next step raises the gain in prospect.
bool misses_risks(const Game& game, const Prospects& prospects, const RunStore& runs, double gap);

}  // namespace assay
