#include <algorithm>
#include <cmath>

#include "assay/learn/design/design.hpp"

namespace assay {
namespace {

/// Lengths are log-uniform between these: short runs weigh the early states, and long ones find the deep.
constexpr double shortest_run = 6;
constexpr double longest_run = 80;

/// Planning again after each such share of new data costs little accuracy and little time.
constexpr double batch_share = 0.1;
constexpr std::size_t least_batch = 100;
/// Keeps the experiments of one batch from filling memory.
constexpr std::size_t most_batch = 2'000'000;

std::uint32_t random_run_length(Random& random) {
  return static_cast<std::uint32_t>(shortest_run * std::pow(longest_run / shortest_run, random.uniform()));
}

class RandomDesign final : public Design {
 public:
  std::vector<Experiment> plan(Learner& learner, const BatchSize& size, Random& random) override {
    const auto strategy = std::make_shared<const Strategy>(learner.alphabet());
    std::vector<Experiment> batch;
    for (std::size_t steps = 0; steps < size.steps || batch.size() < size.least_runs;) {
      batch.push_back(
          {.strategy = strategy,
           .max_steps = std::min(random_run_length(random), size.run_length.value_or(UINT32_MAX))});
      steps += batch.back().max_steps + 1;
    }
    return batch;
  }
};

}  // namespace

std::unique_ptr<Design> random_design() {
  return std::make_unique<RandomDesign>();
}

std::size_t batch_steps(std::size_t steps_so_far) {
  return std::clamp(static_cast<std::size_t>(batch_share * steps_so_far), least_batch, most_batch);
}

}  // namespace assay
