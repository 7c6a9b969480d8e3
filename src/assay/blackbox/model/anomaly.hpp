#pragma once

#include <optional>
#include <vector>

#include "assay/blackbox/model/product_mdp.hpp"

// Alternative hypotheses with a state that the learner has missed, and that some steps in a row lead to.

namespace assay::blackbox {

struct Anomaly {
  /// The oldest first. One without an output matches any.
  std::vector<Step> steps;
  /// The state of the hypothesis in which the last of them is taken; nothing for any.
  StateId state;
  /// Whether it changes the rest of the run, rather than the outcome of its own last step.
  bool is_lasting = false;
  /// Whether chance does not explain it.
  bool is_significant = false;
};

/// The context in which runs gain most above what the model expects, if it is enough to matter and chance
/// hardly explains it.
std::optional<Anomaly> strongest_anomaly(const ProductMdp& product, const Paths& paths);

/// The hypothesis with the states split that it takes to tell the anomaly from the rest, and the runs counted
/// again.
Hypothesis split_at(const Anomaly& anomaly, const Hypothesis& hypothesis, const RunStore& runs);

}  // namespace assay::blackbox
