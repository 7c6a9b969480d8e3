#pragma once

#include <memory>

#include "assay/learn/learner.hpp"
#include "assay/model/model.hpp"

// A hypothesis pools the rows of states that show different outputs. That is a guess, and these keep it from
// passing for something that was seen.

namespace assay {

/// As `merger`, but states that show different outputs stay apart, each with its own counts. For recorded
/// runs, where no experiment can put the guess to the test.
std::unique_ptr<Merger> keeping_outputs_apart(std::unique_ptr<Merger> merger);

/// Sets the counts of a model learned from `runs` to how often each transition itself was taken.
void count_seen(Model& model, const RunStore& runs);

}  // namespace assay
