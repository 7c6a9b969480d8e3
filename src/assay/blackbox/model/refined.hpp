#pragma once

#include <memory>

#include "assay/blackbox/model/product_mdp.hpp"

namespace assay::blackbox {

/// The learner's hypothesis, with its states split wherever the runs show an anomaly that bears on a query.
struct RefinedHypothesis {
  ProductMdp product;
  Paths paths;
  /// Whether the runs exposed a state that the learner had missed.
  bool is_split = false;
  /// Whether they expose more than a few splits can mend. The hypothesis is then left whole.
  bool is_too_coarse = false;

  /// If the query reads measurements: the same hypothesis without their classes and totals.
  std::unique_ptr<RefinedHypothesis> unmeasured;
  /// What may have to be added to a gain, to undo the rounding of a total.
  Bounds rounding;
  /// Whether the verdict turns on something that the product leaves out of the measurements.
  bool is_blurred = false;

  /// What the search for hidden states goes by.
  const RefinedHypothesis& searched() const { return unmeasured ? *unmeasured : *this; }
};

RefinedHypothesis refine(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet,
                         const Query& query);

}  // namespace assay::blackbox
