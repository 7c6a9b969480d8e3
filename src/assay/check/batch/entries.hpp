#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "assay/check/compiled.hpp"
#include "assay/language/build.hpp"

namespace assay {

/// The entries of a point's table: the values of a model's functions, then of those that an operator's
/// rewards add. The model and the operator must outlive it.
class Entries {
 public:
  Entries(const ParametricModel& model, const Compiled& compiled);

  std::size_t size() const { return functions_.size(); }
  /// False if a transition or a reward vanishes at this point, so that the graph is another.
  bool fill(std::span<const double> point, std::span<double> table) const;

  FunctionId constant(double value);
  FunctionId of_state(StateId state);
  /// As `RewardTable::of_visit`.
  FunctionId of_visit(StateId state, ChoiceId choice);
  /// What a state of a chain earns in a unit of time, or in a step.
  FunctionId earning_rate(StateId state);

 private:
  FunctionId of_choice(ChoiceId choice);
  FunctionId combine(Function::Kind kind, FunctionId left, FunctionId right);
  FunctionId kept_positive(FunctionId function);
  bool is_zero(FunctionId function) const;

  const ParametricModel& model_;
  const RewardFunctions* rewards_ = nullptr;  ///< Null if the operator counts time, or has no rewards.
  Functions functions_;
  std::map<double, FunctionId> constants_;
  std::map<std::tuple<Function::Kind, std::uint32_t, std::uint32_t>, FunctionId> combined_;
  std::vector<FunctionId> positive_;
  std::vector<bool> is_positive_;
};

}  // namespace assay
