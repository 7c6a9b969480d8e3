#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/learn/learner.hpp"
#include "assay/learn/product.hpp"
#include "assay/model/experiment.hpp"

namespace assay {

/// The size of a batch of experiments.
struct BatchSize {
  std::size_t steps = 0;  ///< About; resets count.
  std::size_t least_runs = 1;
  std::optional<std::uint32_t> run_length;
  /// The share of the budget that is gone, if all of it goes to learning. Otherwise the campaign has a search
  /// of its own, and the design only tends the hypothesis.
  std::optional<double> spent;
  double reset_cost = 1;  ///< In steps.
};

/// Chooses experiments on a black box.
class Design {
 public:
  virtual ~Design() = default;

  /// The learner may have no runs yet. The experiments' seeds are left to the caller.
  virtual std::vector<Experiment> plan(Learner& learner, const BatchSize& size, Random& random) = 0;
  /// Whether it would rather see each run before it plans the next.
  virtual bool learns_from_each_run() const { return false; }
};

/// Uniformly random inputs, in runs of random length.
std::unique_ptr<Design> random_design();

/// Plans on the hypothesis: towards thin rows, doubtful edges and what the queries' values depend on.
/// With no queries it aims at an accurate model everywhere.
std::unique_ptr<Design> auto_design(Questions questions);

/// How many steps to take before planning again.
std::size_t batch_steps(std::size_t steps_so_far);

}  // namespace assay
