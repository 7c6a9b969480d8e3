#pragma once

#include <functional>
#include <memory>
#include <span>

#include "assay/learn/learner.hpp"
#include "assay/model/model.hpp"

// A hypothesis pools the rows of states that show different outputs. That is a guess, and these keep it from
// passing for something that was seen.

namespace assay {

/// What a state gets for a row that it has tried.
enum class TriedRow { own_counts, pooled_counts };

/// A state for each pair of a state of `pooled` and an output that leads there. A row that such a state never
/// tried in `runs` stays untried. For recorded runs, where no experiment can put the guess to the test.
Hypothesis outputs_apart(const Hypothesis& pooled, const RunStore& runs, TriedRow tried);

/// As `merger`, with its outputs apart and their own counts.
std::unique_ptr<Merger> keeping_outputs_apart(std::unique_ptr<Merger> merger);

/// Calls `visit` with each step of `runs` that a model learned from them has, as the state before it and the
/// transition, and with its measurements.
void for_each_transition(const Model& model, const RunStore& runs,
                         const std::function<void(StateId, std::size_t, std::span<const double>)>& visit);

/// Sets the counts of a model learned from `runs` to how often each transition itself was taken.
void count_seen(Model& model, const RunStore& runs);

}  // namespace assay
