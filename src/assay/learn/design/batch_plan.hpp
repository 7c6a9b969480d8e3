#pragma once

#include <cmath>
#include <vector>

#include "assay/learn/design/design.hpp"
#include "assay/learn/design/tour.hpp"

namespace assay {

/// One batch of experiments in the making, and what it is planned on. A share is of `size.steps`, and shares
/// that add up to more than 1 make the batch larger.
class BatchPlan {
 public:
  BatchPlan(const Hypothesis& hypothesis, const Learner& learner, const BatchSize& size, Random& random);

  /// `run_steps` is the mean length of the strategy's runs, with the reset.
  void add(Strategy strategy, double run_steps, double share, double longest_run = HUGE_VAL);
  void add(const Tour& tour, const Gait& gait, double share);
  void add_tour(const Wants& wants, const Gait& gait, double share);
  void add_run(Strategy strategy, std::uint32_t steps);

  /// In random order, so that a batch that the budget cuts short keeps its mix.
  std::vector<Experiment> finish(std::vector<Experiment> more = {}) &&;

  const Hypothesis& hypothesis;
  const RunStore& runs;
  const Alphabet& alphabet;
  const BatchSize& size;
  Random& random;

 private:
  std::vector<Experiment> experiments_;
};

}  // namespace assay
