#include "assay/learn/design/batch_plan.hpp"

#include <algorithm>

namespace assay {
namespace {

/// Any run is cut off at this many times its expected length, plus a few steps.
constexpr double length_allowance = 4;
constexpr double spare_steps = 20;
/// After a surprise, these random steps show where it led.
constexpr std::uint32_t steps_when_lost = 5;
/// About how many of them a tour takes beyond its plan, if its runs end with them.
constexpr double unplanned_steps = 3;

}  // namespace

BatchPlan::BatchPlan(const Hypothesis& hypothesis, const Learner& learner, const BatchSize& size,
                     Random& random)
    : hypothesis(hypothesis),
      runs(learner.runs()),
      alphabet(learner.alphabet()),
      size(size),
      random(random) {}

void BatchPlan::add(Strategy strategy, double run_steps, double share, double longest_run) {
  const std::uint32_t most_steps =
      std::min<std::uint32_t>(std::min(length_allowance * run_steps + spare_steps, longest_run),
                              size.run_length.value_or(UINT32_MAX));
  const double count =
      share * std::max<double>(size.steps / std::min(run_steps, most_steps + 1.0), size.least_runs);
  experiments_.insert(experiments_.end(), static_cast<std::size_t>(count + random.uniform()),
                      {.strategy = std::make_shared<const Strategy>(std::move(strategy)),
                       .max_steps = most_steps,
                       .steps_when_lost = steps_when_lost});
}

void BatchPlan::add(const Tour& tour, const Gait& gait, double share) {
  // Lengths are about geometric.
  const double run_steps = -tour.run_steps * std::expm1(-(gait.longest_run + 1) / tour.run_steps);
  add(strategy_of(hypothesis, alphabet, tour, gait, random),
      run_steps + (gait.recovers ? 0 : unplanned_steps), share, gait.longest_run);
}

void BatchPlan::add_tour(const Wants& wants, const Gait& gait, double share) {
  add(plan_tour(hypothesis, wants, share * size.steps, gait), gait, share);
}

void BatchPlan::add_run(Strategy strategy, std::uint32_t steps) {
  experiments_.push_back(
      {.strategy = std::make_shared<const Strategy>(std::move(strategy)), .max_steps = steps});
}

std::vector<Experiment> BatchPlan::finish(std::vector<Experiment> more) && {
  std::ranges::move(more, std::back_inserter(experiments_));
  std::ranges::shuffle(experiments_, random);
  return std::move(experiments_);
}

}  // namespace assay
