#pragma once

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
};

RefinedHypothesis refine(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet,
                         const Query& query);

}  // namespace assay::blackbox
