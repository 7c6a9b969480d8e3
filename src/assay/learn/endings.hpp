#pragma once

#include <functional>
#include <span>
#include <vector>

#include "assay/model/alphabet.hpp"
#include "assay/model/run.hpp"

// Where a recorded run ends is data: either the system was done, or the recording stopped.

namespace assay {

/// Shows each run in turn, so that they need not all be unpacked at once.
using EachRun = std::function<void(const std::function<void(const Run&)>&)>;

/// Whether the run ends by refusing every input, which shows that the system was done.
bool is_dead_end(const Run& run, const Alphabet& alphabet);

/// Makes it so.
void add_dead_end(Run& run, const Alphabet& alphabet);

/// Takes every run as complete: it ends in a dead end. Where other runs go on from the same output, this
/// one's gains `end_mark`, so that ending there is an outcome with a probability of its own.
class Completion {
 public:
  /// Adds the marked outputs to `alphabet`, which must outlive it.
  Completion(const EachRun& each_run, Alphabet& alphabet);

  void complete(Run& run) const;

 private:
  const Alphabet& alphabet_;
  std::vector<OutputId> endings_;  ///< By output: what it becomes at the end of a run.
};

/// Gives the last outputs of held-out runs the marks that a `Completion` has put into `marked`.
void mark_ends(std::span<Run> runs, Alphabet& alphabet, const Alphabet& marked);

/// The output after which runs are most prone to end, if neither chance nor their length explains where they
/// do. Dead ends are left out.
OutputId telling_end(const EachRun& each_run, const Alphabet& alphabet);

}  // namespace assay
