#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "assay/language/build.hpp"
#include "assay/model/run.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// Transitions grouped by their probability, which is all that the likelihood needs. Both are by function.
struct FunctionCounts {
  std::vector<double> taken;    ///< How often a transition with this probability was taken.
  std::vector<double> offered;  ///< How often one could have been.
};

/// Follows runs through a model and counts the transitions.
class RowTally {
 public:
  /// `alphabet` is that of the runs, and may grow. Both must outlive the tally.
  RowTally(const ParametricModel& model, const Alphabet& alphabet);

  /// Throws `InputError`, with the run, the step and what was expected, if the model rules the run out.
  void add(const Run& run);

  std::size_t steps() const { return steps_; }
  const FunctionCounts& by_function() const { return by_function_; }
  const std::vector<double>& by_transition() const { return by_transition_; }
  const std::vector<double>& by_choice() const { return by_choice_; }

  /// A strategy with one memory for each state and no rules yet. It knows the state from each output.
  Strategy follower() const;
  /// The runs' id for a choice's input.
  InputId input_of(ChoiceId choice) const;

 private:
  void read_new_symbols();
  StateId state_showing(std::string_view output) const;
  StateId start(OutputId output) const;
  StateId follow(StateId state, Step step, std::size_t number);
  [[noreturn]] void refuse(StateId state, ChoiceId choice, Step step, std::size_t number) const;

  const ParametricModel& parametric_;
  const Model& model_;
  const Alphabet& alphabet_;
  Symbols<StateId> states_;        ///< What each state shows.
  std::vector<StateId> state_of_;  ///< By output of the runs.
  std::vector<InputId> input_in_model_;

  std::size_t runs_ = 0;
  std::size_t steps_ = 0;
  FunctionCounts by_function_;
  std::vector<double> by_transition_;
  std::vector<double> by_choice_;
};

}  // namespace assay
