#include "assay/formats/models/portable.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/rows.hpp"
#include "assay/formats/traces.hpp"
#include "assay/model/counts.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

constexpr std::string_view keywords =
    " A C E F G I P Pmax Pmaxmax Pmaxmin Pmin Pminmax Pminmin R Rmax Rmaxmax Rmaxmin Rmin Rminmax Rminmin S "
    "U W X"
    " atLeastOneOf atMostOneOf bool ceil clock const cos csg ctmc ctmdp deadlock double dtmc endinit "
    "endinvariant"
    " endmodule endobservables endplayer endrewards endsystem exactlyOneOf false filter floor formula func "
    "global"
    " idtmc imdp init int invariant ipomdp label log lts ma max maxmax maxmin mdp min minmax minmin mod "
    "module"
    " nondeterministic observable"
    " observables of player pomdp popta pow prob probabilistic pta rate rewards round sin smg stochastic "
    "system"
    " true __NOLABEL__ ";

/// By proposition, the states whose outputs show it.
std::map<std::string_view, std::vector<StateId>> shown_states(const Model& model) {
  std::map<std::string_view, std::vector<StateId>> shown;
  for (const StateId state : model.mdp.states()) {
    for (const std::string_view part : propositions(model.alphabet.outputs[model.output[state]])) {
      std::vector<StateId>& states = shown[part];
      if (states.empty() || states.back() != state) states.push_back(state);
    }
  }
  return shown;
}

std::vector<StateId> members(const StateSet& set) {
  std::vector<StateId> states;
  for (std::size_t state = 0; state < set.size(); ++state) {
    if (set[state]) states.emplace_back(state);
  }
  return states;
}

void show_outputs(Model& model) {
  if (!model.output.empty()) return;
  std::vector<OutputId> outputs;
  for (const StateId state : model.mdp.states())
    outputs.push_back(model.alphabet.outputs.intern(output_text(model, state)));
  model.output = std::move(outputs);
  model.valuations = {};
  drop_shown_labels(model);
}

StateId add_dummy_start(Model& model) {
  const StateId dummy(model.mdp.state_count());
  std::vector<Branch> branches;
  branches.reserve(model.starts.size());
  for (const auto& [state, probability] : model.starts) {
    branches.push_back({state, {model.starts_are_alternatives ? 1.0 / model.starts.size() : probability}});
  }
  if (model.alphabet.inputs.size() == 0) model.alphabet.inputs.intern(chain_input);
  add_row(model, InputId(0), branches);
  end_state(model);
  model.starts = {{dummy}};
  if (model.is_timed()) {
    // Only a Markov automaton has states that take no time.
    model.exit_rate.push_back(0);
    model.is_chain = false;
  }
  model.output.push_back(model.alphabet.outputs.intern(blank_output));
  for (auto& [label, states] : model.labels) states.push_back(false);
  for (Rewards& rewards : model.rewards) {
    if (!rewards.of_state.empty()) rewards.of_state.push_back(0);
    if (!rewards.of_choice.empty()) rewards.of_choice.push_back(0);
  }
  if (!model.counts.empty()) model.counts.resize(model.mdp.transition_count());
  return dummy;
}

}  // namespace

std::string identifier(std::string_view name) {
  std::string text;
  for (const unsigned char byte : name) {
    const bool fits =
        (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9');
    text +=
        byte >= 0x80 ? fmt::format("x{:02X}", byte) : std::string(1, fits ? static_cast<char>(byte) : '_');
  }
  if (text.empty() || (text.front() >= '0' && text.front() <= '9')) text.insert(0, "_");
  return keywords.contains(' ' + text + ' ') ? text + '_' : text;
}

std::vector<std::string> spelled_apart(std::span<const std::string> names, Spelling spelling) {
  std::vector<std::string> spelled(names.size());
  std::unordered_map<std::string, std::size_t> uses;
  for (const bool unchanged : {true, false}) {
    for (std::size_t at = 0; at < names.size(); ++at) {
      const std::string base = spelling(names[at]);
      if ((base == names[at]) != unchanged) continue;
      spelled[at] = base;
      while (!uses.emplace(spelled[at], 1).second) spelled[at] = fmt::format("{}_{}", base, ++uses[base]);
    }
  }
  return spelled;
}

void drop_shown_labels(Model& model) {
  if (model.output.empty() || model.labels.empty()) return;
  const auto shown = shown_states(model);
  std::erase_if(model.labels, [&](const auto& label) {
    const auto found = shown.find(label.first);
    return found != shown.end() && found->second == members(label.second);
  });
}

Portable::Portable(Model original, Spelling input_spelling, bool can_list_starts)
    : model(std::move(original)), had_variables(!model.valuations.variables.empty()) {
  show_outputs(model);
  if (model.starts.size() > 1 && !(model.starts_are_alternatives && can_list_starts))
    dummy_start = add_dummy_start(model);
  inputs = spelled_apart(model.alphabet.inputs.names(), input_spelling);
  if (model.is_chain && inputs.size() == 1) inputs[0] = chain_input;
}

std::string Portable::heading() const {
  std::string text =
      "// Written by assay. Its notes in comments keep the original names and what else this format lacks.\n";
  append_version_note(text);
  for (const InputId id : model.alphabet.inputs.ids()) {
    const std::string& name = model.alphabet.inputs[id];
    append_note(text, "input", name == inputs[id] ? std::vector{name} : std::vector{inputs[id], name});
  }
  if (dummy_start.exists()) {
    text += fmt::format(
        "// State {} is a dummy that stands for the reset. In other tools, skip it: X (FORMULA), or "
        "F[1,k+1] for F<=k.\n",
        dummy_start);
    append_note(text, "start",
                {std::to_string(dummy_start), model.starts_are_alternatives ? "alternatives" : "random"});
  }
  if (model.unknown.exists()) {
    text += fmt::format(
        "// Inputs that were never tried lead to state {}. Nothing is known of what happens there.\n",
        model.unknown);
    append_note(text, "unknown", {std::to_string(model.unknown)});
  }
  return text;
}

std::optional<std::vector<StateId>> Portable::own_states(std::string_view label) const {
  if (const auto declared = model.labels.find(label); declared != model.labels.end())
    return members(declared->second);
  std::vector<StateId> states;
  for (const StateId state : model.mdp.states()) {
    if (shows_label(model.alphabet.outputs[model.output[state]], label)) states.push_back(state);
  }
  return states.empty() ? std::nullopt : std::optional(states);
}

std::string_view Portable::input_name(ChoiceId choice) const {
  return model.input[choice].exists() ? inputs[model.input[choice]] : std::string_view();
}

void Portable::append_row_note(std::string& text, StateId state, ChoiceId choice) const {
  if (model.counts.empty() || !model.input[choice].exists() || row_count(model, choice) == 0) return;
  std::vector<std::string> words{std::to_string(state), std::string(input_name(choice))};
  for (const std::size_t transition : model.mdp.transitions(choice)) {
    words.push_back(std::to_string(model.mdp.target[transition]));
    words.push_back(std::to_string(model.counts[transition]));
  }
  append_note(text, "seen", words);
  if (is_thin(model, choice))
    text += fmt::format("// Thin: the next row rests on a count of {}.\n", row_count(model, choice));
}

void Portable::append_output_note(std::string& text, StateId state) const {
  append_note(text, "shows", {std::to_string(state), model.alphabet.outputs[model.output[state]]});
}

std::map<std::string, std::vector<StateId>> Portable::labels(
    std::string& text, const std::function<bool(std::string_view)>& wanted) const {
  auto by_name = shown_states(model);
  std::erase_if(by_name, [&](const auto& entry) { return !wanted(entry.first); });
  for (const auto& [name, states] : model.labels) by_name[name] = members(states);
  std::vector<std::string> names;
  names.reserve(by_name.size());
  for (const auto& [name, states] : by_name) names.emplace_back(name);
  const std::vector<std::string> written = spelled_apart(names, identifier);

  std::map<std::string, std::vector<StateId>> by_identifier;
  for (std::size_t at = 0; auto& [name, states] : by_name) {
    if (written[at] != name || states.empty()) append_note(text, "proposition", {written[at], names[at]});
    by_identifier[written[at++]] = std::move(states);
  }
  return by_identifier;
}

std::vector<std::string> Portable::reward_names(std::string& text) const {
  std::vector<std::string> names;
  names.reserve(model.rewards.size());
  for (const Rewards& rewards : model.rewards) names.push_back(rewards.name);
  std::vector<std::string> written = spelled_apart(names, identifier);
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (written[at] != names[at]) append_note(text, "rewards", {std::to_string(at), names[at]});
  }
  return written;
}

}  // namespace assay
