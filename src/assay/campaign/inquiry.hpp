#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/campaign/findings.hpp"
#include "assay/model/costs.hpp"
#include "assay/model/experiment.hpp"

namespace assay {

/// What the user has set for a campaign, of whatever kind.
struct Terms {
  double confidence = 0.95;
  std::uint64_t seed = 0;
  std::optional<std::size_t> budget;
  std::optional<std::uint32_t> run_length;
  /// False if there are recorded runs alone.
  bool has_system = true;
  /// What the recorded runs cover, such as `2026-03-01 08:00:00 to 2026-03-31 17:30:00`. Empty without times.
  std::string period;
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  Costs costs;  ///< `budget` and `Allowance::steps_left` are in these units.
};

/// The room for the next batch of experiments.
struct Allowance {
  std::size_t steps_observed = 0;
  std::size_t steps_left = 0;
  /// Runs that were planned but have not been observed: planning goes on while they run.
  std::size_t runs_pending = 0;
  /// A smaller batch would leave instances of the system idle.
  std::size_t least_runs = 1;
};

struct Progress {
  std::size_t states = 0;
  std::optional<Estimate> estimate;  ///< Of the first property that is still open.
};

/// A question put to a system: a belief, a design and a rule for stopping. The campaign loop does the rest.
/// It reads the campaign's alphabet, which gains outputs between calls.
class Inquiry {
 public:
  virtual ~Inquiry() = default;

  /// Runs arrive in the order in which they were planned, recorded ones first.
  virtual void observe(const Run& run, std::span<const Stake> stakes) = 0;
  /// Stakes on a run that may have started but never reached the log. They count as lost.
  virtual void forfeit(std::span<const Stake> /*stakes*/) {}
  /// A run of an earlier release, before any that is observed. It may steer, but is never evidence. Its
  /// symbols are in the alphabet, though this system may never give some of its outputs.
  virtual void advise(const Run& /*run*/) {}
  /// The next batch, or none when there is nothing left to ask. The loop sets each experiment's seed, and
  /// shortens or drops experiments to keep to the budget and the run length.
  virtual std::vector<Experiment> plan(const Allowance& allowance, Random& random) = 0;
  /// Cheap: it reports what the last planning found.
  virtual Progress progress() const = 0;
  /// Everything but the counts of steps and runs. It may be called at any point, after an interrupt too.
  virtual Findings conclude() = 0;
};

}  // namespace assay
