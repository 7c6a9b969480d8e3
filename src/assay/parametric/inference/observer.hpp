#pragma once

#include <span>
#include <string>
#include <vector>

#include "assay/model/model.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// Translates between a model and the symbols of the runs. An *observation* is what a state shows; outputs
/// may spell it in many ways.
class Observer {
 public:
  /// `alphabet` is that of the runs. Both must outlive it. States show the variables named in `observed`, or
  /// all if there are none. Throws `InputError` for a name that is no variable.
  Observer(const Model& model, const Alphabet& alphabet, std::span<const std::string> observed);

  /// Looks at the symbols that the alphabet has gained.
  void update();

  const Alphabet& alphabet() const { return alphabet_; }
  bool sees_states() const { return variables_.size() == model_.valuations.variables.size(); }
  bool is_deadlock(StateId state) const { return !model_.input[model_.mdp.choices(state)[0]].exists(); }
  OutputId shown(StateId state) const { return shown_[state]; }
  const std::string& text(OutputId observation) const { return observations_[observation]; }
  /// Nothing if no state shows that.
  OutputId observation(OutputId output) const { return observation_of_[output]; }
  /// Throws `InputError` if the output leaves out a variable.
  void require_variables(OutputId output) const;
  /// Nothing if the state refuses that input of the runs.
  ChoiceId choice(StateId state, InputId input) const;
  /// The runs' id for a choice's input. Nothing if they cannot send it.
  InputId input(ChoiceId choice) const;

  /// A strategy on observations as one on outputs, in every spelling seen so far.
  Strategy spelled(Strategy strategy) const;

 private:
  OutputId read(std::string_view output) const;

  const Model& model_;
  const Alphabet& alphabet_;
  std::vector<Variable> variables_;
  Symbols<OutputId> observations_;
  std::vector<OutputId> shown_;           ///< By state.
  std::vector<OutputId> observation_of_;  ///< By output.
  std::vector<InputId> input_in_model_;
};

}  // namespace assay
