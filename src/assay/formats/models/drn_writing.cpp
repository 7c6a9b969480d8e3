#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/portable.hpp"
#include "assay/formats/models/syntaxes.hpp"

namespace assay {
namespace {

std::string reward_list(const Model& model, std::vector<double> Rewards::* kind, std::size_t index) {
  std::string text;
  for (const Rewards& rewards : model.rewards) {
    text +=
        fmt::format("{}{}", text.empty() ? " [" : ", ", (rewards.*kind).empty() ? 0 : (rewards.*kind)[index]);
  }
  return text.empty() ? text : text + ']';
}

void append_choices(std::string& text, const Portable& portable, StateId state) {
  const Model& model = portable.model;
  // Storm gives a CTMC's rows as rates, and a Markov automaton's as probabilities.
  const double scale = model.is_timed() && model.is_chain ? model.exit_rate[state] : 1;
  for (const ChoiceId choice : model.mdp.choices(state)) {
    portable.append_row_note(text, state, choice);
    const std::string_view name = portable.input_name(choice);
    text += fmt::format("\taction {}{}\n", name.empty() ? "__NOLABEL__" : name,
                        reward_list(model, &Rewards::of_choice, choice));
    for (const std::size_t transition : model.mdp.transitions(choice)) {
      text += fmt::format("\t\t{} : {}\n", model.mdp.target[transition],
                          scale * model.mdp.probability[transition]);
    }
  }
}

std::string_view type_name(const Model& model) {
  if (model.is_timed()) return model.is_chain ? "CTMC" : "Markov Automaton";
  return model.is_chain ? "DTMC" : "MDP";
}

std::vector<StateId> deadlocks(const Portable& portable) {
  if (const auto own = portable.own_states("deadlock")) return *own;
  const Model& model = portable.model;
  std::vector<StateId> states;
  for (const StateId state : model.mdp.states()) {
    if (state != model.unknown && !model.input[model.mdp.choices(state)[0]].exists()) states.push_back(state);
  }
  return states;
}

bool is_all_zero(const Rewards& rewards) {
  return std::ranges::all_of(rewards.of_state, std::logical_not()) &&
         std::ranges::all_of(rewards.of_choice, std::logical_not());
}

/// Storm knows only the labels and rewards that some state has. One that cannot be reached has the others.
std::string spare_state(const Model& model, const std::string& labels) {
  if (labels.empty() && std::ranges::none_of(model.rewards, is_all_zero)) return {};
  const std::size_t state = model.mdp.state_count();
  std::string rewards;
  for (std::size_t at = 0; at < model.rewards.size(); ++at)
    rewards += fmt::format("{}{}", at == 0 ? " [" : ", ", is_all_zero(model.rewards[at]) ? 1 : 0);
  std::string text = "// No run reaches this state. It declares the labels and rewards that no other has.\n";
  append_note(text, "spare", {std::to_string(state)});
  return text + fmt::format("state {0}{4}{1}{2}{3}\n\taction __NOLABEL__\n\t\t{0} : 1\n", state, rewards,
                            rewards.empty() ? "" : "]", labels, model.is_timed() ? " !1" : "");
}

}  // namespace

std::string drn_text(const Model& original) {
  const Portable portable(original, identifier, true);
  const Model& model = portable.model;
  std::string text = portable.heading();

  std::vector<std::string> labels(model.mdp.state_count());
  for (const Start& start : model.starts) labels[start.state] = " init";
  // A label for each value of each variable would swamp a large model.
  const auto is_wanted = [&](std::string_view proposition) {
    return !portable.had_variables || !proposition.contains('=');
  };
  auto by_label = portable.labels(text, is_wanted);
  by_label["deadlock"] = deadlocks(portable);
  std::string unused_labels;
  for (const auto& [label, states] : by_label) {
    for (const StateId state : states) labels[state] += ' ' + label;
    if (states.empty()) unused_labels += ' ' + label;
  }
  const std::string spare = spare_state(model, unused_labels);
  const std::size_t added = spare.empty() ? 0 : 1;
  std::string rewards;
  for (const std::string& name : portable.reward_names(text)) rewards += rewards.empty() ? name : ' ' + name;

  text += fmt::format(
      "@type: {}\n@parameters\n\n@reward_models\n{}\n@nr_states\n{}\n@nr_choices\n{}\n@model\n",
      type_name(model), rewards, model.mdp.state_count() + added, model.mdp.choice_count() + added);
  for (const StateId state : model.mdp.states()) {
    portable.append_output_note(text, state);
    text += fmt::format("state {}{}{}{}\n", state,
                        model.is_timed() ? fmt::format(" !{}", model.exit_rate[state]) : "",
                        reward_list(model, &Rewards::of_state, state), labels[state]);
    append_choices(text, portable, state);
  }
  return text += spare;
}

}  // namespace assay
