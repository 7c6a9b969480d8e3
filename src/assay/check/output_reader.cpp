#include "assay/check/output_reader.hpp"

#include <algorithm>
#include <cmath>

#include "assay/check/evaluator.hpp"
#include "assay/language/built_in_labels.hpp"
#include "assay/language/evaluate.hpp"
#include "assay/language/property.hpp"
#include "assay/model/output.hpp"

namespace assay {

OutputReader::OutputReader(const Compiled& compiled, const Model* model, std::span<const Measure> measures)
    : compiled_(compiled), model_(model) {
  const bool has_rewards = compiled.is_reward() || compiled.has_reward_bound();
  if (model == nullptr) {
    if (compiled.has_nested_operators)
      throw InputError(compiled.node->where,
                       "a run cannot be judged by operators inside a formula without a model");
    if (has_rewards && compiled.rules.empty())
      throw InputError(compiled.node->where, "these rewards cannot be added up without their model");
    keep_atoms(compiled.formula.atoms, measures);
    return;
  }
  if (has_rewards && reward_structure(compiled, *model)) rewards_.emplace(compiled, *model);
  if (!rewards_ && !compiled.has_nested_operators && !reads_unshown_labels()) {
    std::vector<Expr> atoms = compiled.formula.atoms;
    for (Expr& atom : atoms) atom = resolve_for_outputs(atom, *model);
    keep_atoms(atoms, measures);
    return;
  }
  labelling_ = apply_operator(compiled, *model, Untried::ignored).labelling;
  for (const StateId state : model->mdp.states()) {
    output_of_.push_back(outputs_.intern(output_text(*model, state)));
    showing_.resize(outputs_.size());
    showing_[output_of_.back()].push_back(state);
  }
}

void OutputReader::keep_atoms(const std::vector<Expr>& atoms, std::span<const Measure> measures) {
  atoms_ = atoms;
  const auto is_measure = [&](const std::string& name) { return find_measure(measures, name).has_value(); };
  for (std::size_t at = 0; at < atoms.size(); ++at) {
    if (std::ranges::none_of(variables_of(atoms[at]), is_measure)) continue;
    atoms_[at] = nullptr;
    MeasuredAtom& atom = measured_atoms_.emplace_back();
    atom.bit = Letter{1} << at;
    atom.code = atom.machine.compile(atoms[at]);
    for (const auto& [node, place] : atom.machine.inputs())
      atom.measure.push_back(node->op == Op::variable ? find_measure(measures, node->name) : std::nullopt);
  }
}

/// Whether a label is a set of the model's states that their outputs do not show.
bool OutputReader::reads_unshown_labels() const {
  return std::ranges::any_of(compiled_.labels, [&](const std::string& label) {
    if (model_->output.empty()) return is_built_in_label(label);
    const auto shows = [&](const std::string& output) { return shows_label(output, label); };
    return (is_built_in_label(label) || model_->labels.contains(label)) &&
           std::ranges::none_of(model_->alphabet.outputs.names(), shows);
  });
}

template <class Value>
auto OutputReader::agreed(Value value_in) const {
  const auto value = value_in(candidates_.front());
  if (std::ranges::all_of(candidates_, [&](StateId state) { return value_in(state) == value; })) return value;
  throw InputError(compiled_.node->where,
                   "runs cannot be judged by this: it tells apart states of the model that all show \"" +
                       outputs_[output_of_[candidates_.front()]] + "\" after the same run");
}

Reading OutputReader::reset(std::string_view output, std::span<const double> measured) {
  if (!goes_by_state()) return read_text(output, measured);
  std::vector<StateId> reachable;
  reachable.reserve(model_->starts.size());
  for (const Start& start : model_->starts) reachable.push_back(start.state);
  return read_state(output, std::move(reachable));
}

Reading OutputReader::step(std::string_view input, std::string_view output,
                           std::span<const double> measured) {
  if (!goes_by_state()) return read_text(output, measured);
  std::vector<StateId> reachable;
  for (const StateId state : candidates_) {
    const ChoiceId choice = choice_of(state, input);
    if (!choice.exists()) continue;
    for (const std::size_t transition : model_->mdp.transitions(choice))
      reachable.push_back(model_->mdp.target[transition]);
  }
  return read_state(output, std::move(reachable));
}

Reading OutputReader::repeat(const Reading& last) {
  return measured_atoms_.empty() ? last : read_text(outputs_[last_output_], {});
}

double OutputReader::reward_of_input(std::string_view input) const {
  if (!rewards_) return compiled_.rules.of_input(input);
  return agreed([&](StateId state) { return rewards_->of_choice(choice_of(state, input)); });
}

ChoiceId OutputReader::choice_of(StateId state, std::string_view input) const {
  const InputId id = model_->alphabet.inputs.find(input);
  for (const ChoiceId choice : model_->mdp.choices(state)) {
    if (model_->input[choice] == id) return choice;
  }
  return {};
}

Reading OutputReader::read_text(std::string_view output, std::span<const double> measured) {
  const OutputId id = last_output_ = outputs_.intern(output);
  if (id == readings_.size()) study(output);
  Reading reading = readings_[id];
  for (MeasuredAtom& atom : measured_atoms_) {
    const auto& inputs = atom.machine.inputs();
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      double value = atom.shown[id * inputs.size() + at];
      if (atom.measure[at] && !measured.empty() && !std::isnan(measured[*atom.measure[at]])) {
        value = measured[*atom.measure[at]];
        if (inputs[at].node->type == Type::boolean) value = static_cast<double>(value != 0);
      }
      atom.machine[inputs[at].place] = value;
    }
    if (atom.machine.run(atom.code) != 0) reading.letter |= atom.bit;
  }
  return reading;
}

void OutputReader::study(std::string_view output) {
  Reading reading{.reward = compiled_.rules.of_output(output)};
  for (std::size_t atom = 0; atom < atoms_.size(); ++atom) {
    if (atoms_[atom] && evaluate_on_output(atoms_[atom], output) != 0) reading.letter |= Letter{1} << atom;
  }
  readings_.push_back(reading);
  for (MeasuredAtom& atom : measured_atoms_) {
    for (const auto& input : atom.machine.inputs())
      atom.shown.push_back(evaluate_on_output(input.node, output));
  }
}

Reading OutputReader::read_state(std::string_view output, std::vector<StateId> reachable) {
  const OutputId id = outputs_.find(output);
  if (!id.exists() || id >= showing_.size() || showing_[id].empty()) return {.is_understood = false};
  std::erase_if(reachable, [&](StateId state) { return output_of_[state] != id; });
  std::ranges::sort(reachable);
  reachable.erase(std::ranges::unique(reachable).begin(), reachable.end());
  // After a step that the model lacks, the output is all there is to go by.
  candidates_ = reachable.empty() ? showing_[id] : reachable;
  const auto reward = [&](StateId state) { return rewards_->of_state(state); };
  return {agreed([&](StateId state) { return labelling_.letter(state); }),
          rewards_ ? agreed(reward) : compiled_.rules.of_output(output)};
}

}  // namespace assay
