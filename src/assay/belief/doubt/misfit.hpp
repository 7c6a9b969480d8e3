#pragma once

#include "assay/belief/doubt/play_out.hpp"

namespace assay {

/// Whether a run's past foretells its next output markedly better than the hypothesis's state does. Then it
/// has merged states that differ, and its large counts prove nothing.
bool misses_outputs(const Hypothesis& hypothesis, const RunStore& runs);

/// The same, with less tolerance, for the risk that the next step raises the gain in prospect.
bool misses_prospects(const Game& game, const Prospects& prospects, const RunStore& runs);

}  // namespace assay
