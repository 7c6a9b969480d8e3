#pragma once

#include <span>

#include "assay/check/compiled.hpp"
#include "assay/learn/hypothesis.hpp"

namespace assay {

/// As `objective_on`, where the outputs do not tell what the formula reads. `letters` has one for each start
/// of the hypothesis, and then one for each edge.
Objective objective_by_letters(const Hypothesis& hypothesis, const Alphabet& alphabet,
                               const Compiled& compiled, std::span<const Letter> letters, Untried untried);

}  // namespace assay
