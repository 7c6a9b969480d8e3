#include "assay/parametric/inference/observer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

void append_value(std::string& text, const Variable& variable, double value) {
  const bool is_truth = variable.is_boolean && (value == 0 || value == 1);
  text += fmt::format("{}{}={}", text.empty() ? "" : "&", variable.name,
                      is_truth ? fmt::to_string(value == 1) : fmt::to_string(value));
}

}  // namespace

Observer::Observer(const Model& model, const Alphabet& alphabet, std::span<const std::string> observed)
    : model_(model), alphabet_(alphabet) {
  std::vector<std::string> names;
  for (const Variable& variable : model.valuations.variables) {
    names.push_back(variable.name);
    if (observed.empty() || std::ranges::contains(observed, variable.name)) variables_.push_back(variable);
  }
  for (const std::string& name : observed) {
    if (std::ranges::contains(names, name)) continue;
    throw InputError(fmt::format("[[--observe]]: `{}` is not a variable; the model has {}", abridged(name),
                                 joined(names, ", ")));
  }
  for (const StateId state : model.mdp.states()) {
    std::string text;
    for (const Variable& variable : variables_)
      append_value(text, variable, variable.read(model.valuations.packed(state)));
    shown_.push_back(observations_.intern(text));
  }
  update();
}

void Observer::update() {
  while (observation_of_.size() < alphabet_.outputs.size())
    observation_of_.push_back(read(alphabet_.outputs[OutputId(observation_of_.size())]));
  while (input_in_model_.size() < alphabet_.inputs.size())
    input_in_model_.push_back(model_.alphabet.inputs.find(alphabet_.inputs[InputId(input_in_model_.size())]));
}

/// The variables may come in any order, and among other propositions.
OutputId Observer::read(std::string_view output) const {
  std::string text;
  for (const Variable& variable : variables_) {
    const std::optional<double> value = shown_number(output, variable.name);
    if (!value) return {};
    append_value(text, variable, *value);
  }
  return observations_.find(text);
}

void Observer::require_variables(OutputId output) const {
  std::vector<std::string> given;
  std::vector<std::string> missing;
  for (const Variable& variable : variables_)
    (shown_number(alphabet_.outputs[output], variable.name) ? given : missing).push_back(variable.name);
  if (missing.empty() || given.empty()) return;
  throw InputError(fmt::format(
      "the output {} leaves out {}. If the system never reports that, say so with [[--observe {}]]",
      abridged(alphabet_.outputs[output]), joined(missing, ", "), joined(given, ",")));
}

ChoiceId Observer::choice(StateId state, InputId input) const {
  for (const ChoiceId choice : model_.mdp.choices(state)) {
    if (model_.input[choice].exists() && model_.input[choice] == input_in_model_[input]) return choice;
  }
  return {};
}

InputId Observer::input(ChoiceId choice) const {
  const InputId input = model_.input[choice];
  return input.exists() ? alphabet_.inputs.find(model_.alphabet.inputs[input]) : InputId();
}

Strategy Observer::spelled(Strategy strategy) const {
  strategy.alphabet = alphabet_;
  std::vector<std::vector<OutputId>> spellings(observations_.size());
  for (std::size_t output = 0; output < observation_of_.size(); ++output) {
    if (observation_of_[output].exists()) spellings[observation_of_[output]].emplace_back(output);
  }
  const auto outputs_of = [&](OutputId observation) -> auto& {
    const OutputId plain = strategy.alphabet.outputs.intern(text(observation));
    if (!std::ranges::contains(spellings[observation], plain)) spellings[observation].push_back(plain);
    return spellings[observation];
  };
  for (Strategy::Memory& memory : strategy.memories) {
    for (const auto& [step, to] : std::exchange(memory.edges, {})) {
      for (const OutputId output : outputs_of(step.output))
        memory.edges.push_back({{step.input, output}, to});
    }
    std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
  }
  for (std::vector<MemoryId>* table : {&strategy.start, &strategy.recovery}) {
    const std::vector<MemoryId> by_observation = std::exchange(*table, {});
    for (std::size_t observation = 0; observation < by_observation.size(); ++observation) {
      if (!by_observation[observation].exists()) continue;
      for (const OutputId output : outputs_of(OutputId(observation))) {
        table->resize(strategy.alphabet.outputs.size());
        (*table)[output] = by_observation[observation];
      }
    }
  }
  return strategy;
}

}  // namespace assay
