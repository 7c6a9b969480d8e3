#pragma once

#include "assay/learn/design/batch_plan.hpp"

namespace assay {

/// A draw of the outcomes that rows have but did not show. Each row picks another with its commonest output.
/// If that has all its outcomes and more, it may take them on, and the counts with them: the likelier, the
/// more easily it could have missed them.
Hypothesis with_borrowed_outcomes(const Hypothesis& hypothesis, Random& random);

/// Plays the strategies that would be better if such draws were right, for about as long as it takes to find
/// out. Other plans take a row with one outcome for certain. Returns how much of `share` it took.
double follow_hunches(BatchPlan& plan, const Questions& questions, double share);

}  // namespace assay
