#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/model/strategy.hpp"

namespace assay {

/// One way to use a system: with what chance each input is sent, given the run so far.
struct Workload {
  /// Where it is lost or has no rule, all inputs are equally likely. Null if `choose` or the records decide.
  std::shared_ptr<const Strategy> strategy;
  /// The caller's own, from the latest output to an input. It is called on the thread that drives the system.
  std::function<std::string(std::string_view)> choose;
  /// The inputs as the recorded runs chose them. `RecordedInputs` makes a strategy of that.
  bool is_recorded = false;
  std::string text;  ///< As the user gave it.
};

/// Reads `get=6,put=1`, `uniform`, `recorded`, or the name of a strategy's file. Throws `InputError`.
Workload parse_workload(const std::string& text);

/// `strategy` with the ids of `inputs` for its own, as a strategy that is never lost and never ends a run.
/// Throws `InputError` if it may send an input that is not among them.
Strategy bound_workload(const Strategy& strategy, const Symbols<InputId>& inputs);

/// By input: the chance that a bound workload sends it, if the system refuses those that are not `enabled`.
/// All are 0 if the run halts there.
std::vector<double> input_chances(const Strategy& workload, MemoryId memory, std::uint32_t time,
                                  const std::vector<bool>& enabled);

/// Counts which inputs recorded runs sent after each output.
class RecordedInputs {
 public:
  void add(OutputId initial, std::span<const Step> steps);
  /// Sends them as often, and after other outputs as often as overall. Throws `InputError` if there were
  /// none.
  Strategy strategy(const Alphabet& alphabet) const;

 private:
  std::vector<std::vector<double>> counts_;  ///< By output, then input.
};

}  // namespace assay
