#pragma once

#include "assay/blackbox/model/refined.hpp"
#include "assay/model/strategy.hpp"

namespace assay::blackbox {

/// Throws `InputError` unless the model can carry what the query asks of measurements and totals.
void require_measurable(const Query& query, const Alphabet& alphabet);

/// The hypothesis, solved for a query that reads measurements. Under a deadline the product's memory is the
/// total so far; under a reward it is what the last step measured, which the next step then earns.
RefinedHypothesis solve_measured(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet,
                                 const Query& query);

/// Plays a policy of a product with a deadline. Its clock is the total, so that no rounding adds up.
Strategy deadline_strategy(const ProductMdp& product, const Alphabet& alphabet, const Solution& policy);

}  // namespace assay::blackbox
