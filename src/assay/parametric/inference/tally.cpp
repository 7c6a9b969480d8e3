#include "assay/parametric/inference/tally.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "assay/base/text.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

std::string listed(std::vector<std::string> texts) {
  constexpr std::size_t most_listed = 6;
  if (texts.size() > most_listed) {
    texts.resize(most_listed);
    texts.emplace_back("...");
  }
  return fmt::format("{}", fmt::join(texts, " or "));
}

}  // namespace

RowTally::RowTally(const ParametricModel& model, const Alphabet& alphabet)
    : parametric_(model),
      model_(model.model),
      alphabet_(alphabet),
      by_function_{std::vector<double>(model.functions.size()), std::vector<double>(model.functions.size())},
      by_transition_(model_.mdp.transition_count()),
      by_choice_(model_.mdp.choice_count()) {
  for (const StateId state : model_.mdp.states()) states_.intern(output_text(model_, state));
}

void RowTally::add(const Run& run) {
  read_new_symbols();
  ++runs_;
  StateId state = start(run.initial);
  for (std::size_t index = 0; index < run.steps.size(); ++index) {
    state = follow(state, run.steps[index], index + 1);
  }
  steps_ += run.cost();
}

void RowTally::read_new_symbols() {
  while (state_of_.size() < alphabet_.outputs.size()) {
    state_of_.push_back(state_showing(alphabet_.outputs[OutputId(state_of_.size())]));
  }
  while (input_in_model_.size() < alphabet_.inputs.size()) {
    input_in_model_.push_back(model_.alphabet.inputs.find(alphabet_.inputs[InputId(input_in_model_.size())]));
  }
}

/// The variables may come in any order, and among other propositions.
StateId RowTally::state_showing(std::string_view output) const {
  std::vector<std::string> parts;
  for (const Variable& variable : model_.valuations.variables) {
    const std::optional<double> value = shown_number(output, variable.name);
    if (!value) return {};
    const bool is_truth = variable.is_boolean && (*value == 0 || *value == 1);
    parts.push_back(is_truth ? fmt::format("{}={}", variable.name, *value == 1)
                             : fmt::format("{}={}", variable.name, *value));
  }
  return states_.find(fmt::format("{}", fmt::join(parts, "&")));
}

StateId RowTally::start(OutputId output) const {
  for (const Start& start : model_.starts) {
    if (start.state == state_of_[output]) return start.state;
  }
  std::vector<std::string> expected;
  for (const Start& start : model_.starts) expected.push_back(states_[start.state]);
  throw InputError(
      fmt::format("the model rules out run {}, step 0: the reset gave {}, but the model expects {}", runs_,
                  abridged(alphabet_.outputs[output]), listed(expected)));
}

StateId RowTally::follow(StateId state, Step step, std::size_t number) {
  const Mdp& mdp = model_.mdp;
  ChoiceId choice;
  for (const ChoiceId other : mdp.choices(state)) {
    if (model_.input[other].exists() && model_.input[other] == input_in_model_[step.input]) choice = other;
  }
  const StateId next = state_of_[step.output];
  if (!choice.exists()) {
    const bool is_deadlock = !model_.input[mdp.choices(state)[0]].exists();
    if (step.output == disabled_output || (is_deadlock && next == state)) return state;
    refuse(state, choice, step, number);
  }
  for (const std::size_t transition : mdp.transitions(choice)) {
    if (mdp.target[transition] != next) continue;
    ++by_choice_[choice];
    ++by_transition_[transition];
    ++by_function_.taken[parametric_.probability[transition]];
    for (const std::size_t other : mdp.transitions(choice))
      ++by_function_.offered[parametric_.probability[other]];
    return next;
  }
  refuse(state, choice, step, number);
}

void RowTally::refuse(StateId state, ChoiceId choice, Step step, std::size_t number) const {
  std::vector<std::string> expected;
  if (choice.exists()) {
    for (const std::size_t transition : model_.mdp.transitions(choice)) {
      expected.push_back(states_[model_.mdp.target[transition]]);
    }
  } else {
    expected.push_back(fmt::format("{}, as it has no such input there", disabled_reply));
  }
  throw InputError(
      fmt::format("the model rules out run {}, step {}: in {}, `{}` gave {}, but the model expects {}", runs_,
                  number, states_[state], abridged(alphabet_.inputs[step.input]),
                  abridged(alphabet_.outputs[step.output]), listed(expected)));
}

Strategy RowTally::follower() const {
  Strategy strategy{.alphabet = alphabet_};
  strategy.memories.resize(states_.size());
  strategy.recovery.resize(alphabet_.outputs.size() + states_.size());
  for (std::size_t output = 0; output < state_of_.size(); ++output) {
    if (state_of_[output].exists()) strategy.recovery[output] = MemoryId(state_of_[output]);
  }
  for (const StateId state : states_.ids()) {
    strategy.recovery[strategy.alphabet.outputs.intern(states_[state])] = MemoryId(state);
  }
  strategy.recovery.resize(strategy.alphabet.outputs.size());
  strategy.start = strategy.recovery;
  return strategy;
}

InputId RowTally::input_of(ChoiceId choice) const {
  const InputId input = model_.input[choice];
  return input.exists() ? alphabet_.inputs.find(model_.alphabet.inputs[input]) : InputId();
}

}  // namespace assay
