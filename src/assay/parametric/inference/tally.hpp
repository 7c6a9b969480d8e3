#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "assay/language/build.hpp"
#include "assay/parametric/inference/likelihood.hpp"

namespace assay {

/// Transitions grouped by their intensity. All are by function.
struct FunctionCounts {
  explicit FunctionCounts(std::size_t functions) : taken(functions), offered(functions), met(functions) {}

  std::vector<double> taken;    ///< How often a transition with this intensity was seen.
  std::vector<double> offered;  ///< How often one could have been; for a rate, how long.
  std::vector<double> met;      ///< How often, with a share of each step from a state that was not known.
};

/// Follows runs through a model. It counts the transitions that the outputs reveal, and keeps the other
/// steps.
class RowTally {
 public:
  /// Both must outlive it. Throws `InputError` if the observer cannot tell the initial states apart.
  RowTally(const ParametricModel& model, const Observer& observer);

  /// A run `is_planned` if its place was fixed before it was seen: a file of runs may have been sorted.
  /// Throws `InputError`, with the run, the step and what was expected, if the model rules the run out.
  void add(const Run& run, bool is_planned);

  const ParametricModel& model() const { return parametric_; }
  const Observer& observer() const { return observer_; }
  /// Whether some step can leave the state in doubt.
  bool can_lose_track() const { return can_lose_track_; }

  Likelihood likelihood() const;
  std::size_t steps() const { return steps_; }
  const FunctionCounts& by_function() const { return by_function_; }
  const FunctionCounts& planned() const { return planned_; }
  const std::vector<double>& by_transition() const { return by_transition_; }
  const std::vector<double>& by_choice() const { return by_choice_; }
  std::size_t rows_tried() const { return rows_tried_; }
  /// The times spent in each state with rates.
  const std::map<StateId, std::vector<double>>& sojourns() const { return sojourns_; }
  const std::vector<Stretch>& stretches() const { return stretches_; }
  /// The places of those that were planned.
  const std::vector<std::size_t>& planned_stretches() const { return planned_stretches_; }

 private:
  StateId start(OutputId output) const;
  StateId follow(StateId state, const Run& run, std::size_t index, bool is_planned);
  const Support& follow_stretch(StateId state, const Run& run, std::size_t& index, bool is_planned);
  double sojourn(StateId state, const Run& run, std::size_t index) const;
  void offer(ChoiceId choice, double amount, std::vector<double>& counts) const;
  [[noreturn]] void refuse(const Support& states, Step step, std::size_t index) const;

  const ParametricModel& parametric_;
  const Model& model_;
  const Observer& observer_;
  std::vector<bool> is_ambiguous_;  ///< By choice: whether two of its outcomes look alike.
  bool can_lose_track_ = false;
  Tracker tracker_;

  std::size_t runs_ = 0;
  std::size_t steps_ = 0;
  std::size_t rows_tried_ = 0;
  FunctionCounts by_function_;
  FunctionCounts planned_;
  std::vector<double> by_transition_;
  std::vector<double> by_choice_;
  std::vector<double> exposure_;
  std::map<StateId, std::vector<double>> sojourns_;
  std::vector<Stretch> stretches_;
  std::vector<std::size_t> planned_stretches_;
  Stretches parsed_;
};

}  // namespace assay
