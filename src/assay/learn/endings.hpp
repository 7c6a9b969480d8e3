#pragma once

#include <span>

#include "assay/model/alphabet.hpp"
#include "assay/model/run.hpp"

// Where a recorded run ends is data: either the system was done, or the recording stopped.

namespace assay {

/// Whether the run ends by refusing every input, which shows that the system was done.
bool is_dead_end(const Run& run, const Alphabet& alphabet);

/// Makes it so.
void add_dead_end(Run& run, const Alphabet& alphabet);

/// Takes every run as complete: it ends in a dead end. Where other runs go on from the same output, this
/// one's gains `end_mark`, so that ending there is an outcome with a probability of its own.
void complete(std::span<Run> runs, Alphabet& alphabet);

/// Gives the last outputs of held-out runs the marks that `complete` has put into `marked`.
void mark_ends(std::span<Run> runs, Alphabet& alphabet, const Alphabet& marked);

/// The output after which runs are most prone to end, if neither chance nor their length explains where they
/// do. Dead ends are left out.
OutputId telling_end(std::span<const Run> runs, const Alphabet& alphabet);

}  // namespace assay
