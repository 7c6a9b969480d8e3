#pragma once

#include <cstddef>
#include <vector>

#include "assay/language/build.hpp"
#include "assay/parametric/inference/observer.hpp"

namespace assay {

/// Transitions grouped by their probability, which is all that the likelihood needs. Both are by function.
struct FunctionCounts {
  explicit FunctionCounts(std::size_t functions) : taken(functions), offered(functions) {}

  std::vector<double> taken;    ///< How often a transition with this probability was taken.
  std::vector<double> offered;  ///< How often one could have been.
};

/// Follows runs through a model and counts the transitions.
class RowTally {
 public:
  /// Both must outlive it.
  RowTally(const ParametricModel& model, const Observer& observer);

  /// A run `is_planned` if its place was fixed before it was seen: a file of runs may have been sorted.
  /// Throws `InputError`, with the run, the step and what was expected, if the model rules the run out.
  void add(const Run& run, bool is_planned);

  std::size_t steps() const { return steps_; }
  const FunctionCounts& by_function() const { return by_function_; }
  const FunctionCounts& planned() const { return planned_; }
  const std::vector<double>& by_transition() const { return by_transition_; }
  const std::vector<double>& by_choice() const { return by_choice_; }

 private:
  StateId start(OutputId output) const;
  void count(ChoiceId choice, std::size_t transition, FunctionCounts& counts) const;
  [[noreturn]] void refuse(StateId state, Step step, std::size_t number) const;

  const ParametricModel& parametric_;
  const Model& model_;
  const Observer& observer_;

  std::size_t runs_ = 0;
  std::size_t steps_ = 0;
  FunctionCounts by_function_;
  FunctionCounts planned_;
  std::vector<double> by_transition_;
  std::vector<double> by_choice_;
};

}  // namespace assay
