#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "assay/check/query.hpp"
#include "assay/mdp/solve.hpp"

namespace assay {

/// Judges one run after another by a query's formula, from the outputs alone. It remembers what each output
/// means, so keep one for many runs, and one for each thread.
class Monitor {
 public:
  /// The query must have no nested operators. With a `model`, which must outlive the monitor, an output
  /// stands for the state that shows it: that gives a PRISM model's labels, rewards and nested operators.
  explicit Monitor(const Query& query, const Model* model = nullptr, std::span<const Measure> measures = {});
  Monitor(Monitor&&) noexcept;
  Monitor& operator=(Monitor&&) noexcept;
  ~Monitor();

  /// Starts a run. Outputs come without their measurements; `measured` has one for each measure, or none.
  /// Those of the reset count in conditions, but in no total.
  void reset(std::string_view output, std::span<const double> measured = {});
  /// A step that the system did not refuse. The input matters only to rewards.
  void step(std::string_view input, std::string_view output, std::span<const double> measured = {});
  /// The last state refused every input, so it repeats for ever.
  void halt();

  /// The least and the greatest value that the run can have, whatever follows. For a probability that is
  /// 0 to 1 while it is open. For a reward it is the total so far, and what the other steps can add.
  Bounds value() const;
  /// The same before any run.
  Bounds range() const;
  /// What one step can add to a total, or to a long-run share.
  Bounds step_range() const;
  /// What the last step added to it.
  double latest_step() const;
  bool is_decided() const { return value().lower == value().upper; }

 private:
  class Judge;
  std::unique_ptr<Judge> judge_;
};

}  // namespace assay
