#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "assay/model/strategy.hpp"

namespace assay {

/// A bet on a run, placed before the run starts. Runs without one only train.
struct Stake {
  std::string test;  ///< Names the hypothesis, so that it means the same to a resumed campaign.
  double amount = 0;
};

/// Follows one run as it happens, for what a finite strategy cannot do.
class Pilot {
 public:
  virtual ~Pilot() = default;

  /// Sees each reply whole, the reset's with no input, but no refusal. False ends the run.
  virtual bool goes_on(InputId input, std::string_view output) = 0;
  /// The next input, or nothing to leave it to the strategy. It is asked again after a refusal.
  virtual InputId choose() = 0;
};

/// Where a run stands between the experiments that make it up. They take turns on one system.
struct Continuation {
  std::string output;  ///< The latest. Empty until the reset, and again once the system has died.
  MemoryId memory;
  std::uint32_t time = 0;
};

/// Everything that decides the inputs of one run. But for `pilot` and `continuation`, it can be sent to
/// another machine.
struct Experiment {
  /// Without memories it is lost from the start, so all inputs are random.
  std::shared_ptr<const Strategy> strategy;
  std::uint64_t seed = 0;
  /// Refused steps count; the reset does not.
  std::uint32_t max_steps = 0;
  /// The chance of a random input in place of the strategy's.
  double explore = 0;
  /// How many random steps to take once the strategy is lost.
  std::uint32_t steps_when_lost = UINT32_MAX;
  /// Inputs to send, whatever the replies, where the strategy would end the run.
  std::vector<InputId> suffix;
  std::vector<Stake> stakes;
  /// If there is one, `strategy` has a single input, which stands for a draw from this. It is never lost.
  std::shared_ptr<const Strategy> workload;
  /// May be empty. Any thread may call it.
  std::function<std::unique_ptr<Pilot>()> pilot;
  /// If there is one, the system is not reset again, and the strategy goes on from there.
  std::shared_ptr<Continuation> continuation;
  /// Whether each step gains the measurement `elapsed`.
  bool is_timed = false;

  /// Those of the system.
  const Symbols<InputId>& inputs() const { return (workload ? workload : strategy)->alphabet.inputs; }
};

}  // namespace assay
