#pragma once

#include <map>
#include <span>
#include <vector>

#include "assay/learn/design/batch_plan.hpp"

namespace assay {

/// Goes back to rare outcomes by the inputs that led there. What the hypothesis takes for luck may follow
/// from the past of the run, and then no plan on the hypothesis finds it again.
class Replays {
 public:
  /// Returns how much of `share` it took: far less while replays recur no more often than luck would have it.
  /// `interest` is by edge. Each call's plan has the same store, with more runs in it.
  double add_to(BatchPlan& plan, std::span<const double> interest, double share);

 private:
  /// What a replay is after.
  struct Quarry {
    std::vector<Step> way;
    Step step;
    double chance = 0;  ///< Of `step` after `way`, by the hypothesis.
  };

  void judge(const RunStore& runs);

  std::map<std::vector<InputId>, Quarry> pending_;  ///< By the inputs of the run.
  std::size_t runs_judged_ = 0;
  /// How often the outcomes recurred of late, and how often the hypothesis expected them to.
  double recurred_ = 0;
  double expected_ = 0;
};

}  // namespace assay
