#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/blackbox/next_runs.hpp"
#include "assay/blackbox/standing.hpp"

namespace assay {

/// The way to a verdict on one threshold property. A verdict stands once it is reached.
class Trial {
 public:
  /// All arguments must outlive it.
  Trial(const Query& query, std::span<const std::string> labels, Learner& learner, const Terms& terms);

  /// The run must be the learner's latest.
  void observe(std::span<const Stake> stakes);
  void forfeit(std::span<const Stake> stakes);

  /// Weighs all runs so far, which may decide it.
  void assess(Random& random);
  bool is_open() const { return !basis_; }
  /// It must be open and assessed.
  std::vector<Experiment> plan(Design& explorer, bool aims, const BatchSize& size, Random& random) const;

  const Standing* standing() const { return standing_.get(); }
  std::optional<Estimate> estimate() const;
  Result result(Random& random);

 private:
  void decide(bool crosses, Basis basis, std::string reason);
  void update_standing(Random& random);
  /// Narrows plausible gains to the side of the bar that the verdict names.
  Estimate estimate_within(Bounds gains) const;
  void add_posterior(Result& result, Random& random) const;
  std::optional<double> stake_in(std::span<const Stake> stakes) const;
  std::vector<std::string> example_run(const Strategy& strategy) const;

  const Query& query_;
  std::span<const std::string> labels_;
  Learner& learner_;
  const Terms& terms_;
  Bar bar_;
  CheckRuns checks_;
  std::optional<std::size_t> witness_;  ///< A run that decides it alone.
  std::unique_ptr<Standing> standing_;
  std::size_t runs_assessed_ = 0;
  std::vector<EstimateAt> history_;

  std::optional<Basis> basis_;
  bool crosses_ = false;
  std::string reason_;
};

}  // namespace assay
