#pragma once

#include "assay/learn/posterior/pooling.hpp"
#include "assay/learn/posterior/value_estimate.hpp"
#include "assay/learn/product.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// The z for which a standard normal lies within -z and z with this chance.
double normal_reach(double confidence);

/// The estimate to report: the value of the strategy that is best under the posterior, less some bias.
/// Its interval allows for sampling error, near-ties, unseen outcomes, doubtful edges and untried inputs.
/// With the `runs` behind the hypothesis, it follows those that played the strategy where they disagree.
ValueEstimate estimate_value(const Hypothesis& hypothesis, const LabelledModel& labelled,
                             const RowDraws& rows, const Query& query, double confidence,
                             const RunStore* runs = nullptr);

/// Solves an objective on the labelled model for the strategy to hand out. Within a horizon, that counts on
/// nothing after an unseen outcome or a misplaced edge.
Solution wary_solution(const Hypothesis& hypothesis, const LabelledModel& labelled, const RowDraws& rows,
                       Objective objective);

/// A cheap stand-in for use on the way: the value at the frequencies, with the sampling error of its
/// strategy.
ValueEstimate rough_value(const Hypothesis& hypothesis, const LabelledModel& labelled, const Query& query,
                          double confidence);

}  // namespace assay
