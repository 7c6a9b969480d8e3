#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "assay/base/text.hpp"
#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/portable.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

/// PRISM and Storm recurse on a chain of operators, so longer ones are grouped.
constexpr std::size_t longest_chain = 50;
/// PRISM's integers have 32 bits, and so must the size of a variable's range.
constexpr double largest_value = 1e9;

/// Something like `queue=3` in the outputs.
struct ShownVariable {
  std::string name;
  std::vector<std::optional<int>> values;  ///< By state.
  bool is_boolean = true;
  int low = INT32_MAX;
  int high = INT32_MIN;

  std::string value_text(StateId state) const {
    const int value = values[state].value_or(is_boolean ? 0 : low);
    return is_boolean ? fmt::to_string(value != 0) : fmt::to_string(value);
  }
};

std::string_view variable_name(std::string_view proposition) {
  return proposition.contains('=') ? trimmed(take_until(proposition, '=')) : std::string_view();
}

/// A state that shows nothing must not seem to show a value, so it gets one below the rest. The dummy may
/// have the value on which all starts agree.
void fill_gaps(ShownVariable& variable, const Portable& portable) {
  const Model& model = portable.model;
  if (const StateId dummy = portable.dummy_start; dummy.exists()) {
    const Indices<std::size_t> starts = model.mdp.transitions(model.mdp.choices(dummy)[0]);
    variable.values[dummy] = variable.values[model.mdp.target[starts[0]]];
    for (const std::size_t start : starts) {
      if (variable.values[model.mdp.target[start]] != variable.values[dummy]) variable.values[dummy].reset();
    }
  }
  if (std::ranges::count(variable.values, std::optional<int>()) > (model.unknown.exists() ? 1 : 0))
    --variable.low;
}

/// Those that have a whole value in every state of the system itself. The rest are written as labels.
std::map<std::string_view, ShownVariable> find_variables(const Portable& portable) {
  const Model& model = portable.model;
  const auto output = [&](StateId state) -> const std::string& {
    return model.alphabet.outputs[model.output[state]];
  };
  std::vector<StateId> states;
  for (const StateId state : model.mdp.states()) {
    if (state != model.unknown && !propositions(output(state)).empty()) states.push_back(state);
  }
  std::map<std::string_view, ShownVariable> variables;
  if (states.empty()) return variables;
  for (const std::string_view part : propositions(output(states.front()))) {
    const std::string_view name = variable_name(part);
    if (name.empty()) continue;
    ShownVariable variable{.is_boolean = !to_number(trimmed(part.substr(part.find('=') + 1)))};
    variable.values.resize(model.mdp.state_count());
    const bool is_whole = std::ranges::all_of(states, [&](StateId state) {
      const auto value = shown_number(output(state), name);
      if (!value || *value != std::floor(*value) || std::abs(*value) > largest_value) return false;
      variable.low = std::min(variable.low, variable.values[state].emplace(*value));
      variable.high = std::max(variable.high, *variable.values[state]);
      return true;
    });
    variable.is_boolean &= variable.low >= 0 && variable.high <= 1;
    if (!is_whole) continue;
    fill_gaps(variable, portable);
    variables.emplace(name, std::move(variable));
  }
  return variables;
}

std::string any_of(std::vector<std::string> terms) {
  while (terms.size() > longest_chain) {
    std::vector<std::string> groups;
    for (std::size_t at = 0; at < terms.size(); at += longest_chain) {
      const auto group = std::span(terms).subspan(at, std::min(longest_chain, terms.size() - at));
      groups.push_back(fmt::format("({})", fmt::join(group, " | ")));
    }
    terms = std::move(groups);
  }
  return terms.empty() ? "false" : fmt::to_string(fmt::join(terms, " | "));
}

class PrismWriter {
 public:
  explicit PrismWriter(const Model& model)
      : portable_(model, identifier, true), variables_(find_variables(portable_)) {
    std::vector<std::string> names;
    names.reserve(variables_.size() + 2);
    for (const auto& [name, variable] : variables_) names.emplace_back(name);
    names.insert(names.end(), {"state", "model"});
    const std::vector<std::string> written = spelled_apart(names, identifier);
    for (std::size_t at = 0; auto& [name, variable] : variables_) variable.name = written[at++];
    counter_ = written[variables_.size()];
    module_ = written.back();
  }

  std::string write() && {
    text_ = portable_.heading();
    append_note(text_, "counter", {counter_});
    text_ += fmt::format("\n{}\n\nmodule {}\n", type_name(), module_);
    append_variables();
    for (const StateId state : model().mdp.states()) append_commands(state);
    text_ += "endmodule\n\n";
    if (model().starts.size() > 1) append_starts();
    append_labels();
    append_rewards();
    return std::move(text_);
  }

 private:
  const Model& model() const { return portable_.model; }
  std::string guard(StateId state) const { return fmt::format("{}={}", counter_, state); }
  std::string_view type_name() const {
    if (model().is_timed()) return model().is_chain ? "ctmc" : "ma";
    return model().is_chain ? "dtmc" : "mdp";
  }
  bool has_rates(StateId state) const { return model().is_timed() && model().exit_rate[state] > 0; }
  std::string_view action(StateId state, ChoiceId choice) const {
    return model().is_chain || has_rates(state) ? "" : portable_.input_name(choice);
  }

  void append_variables() {
    const StateId start = model().starts.front().state;
    const auto declare = [&](std::string_view name, std::string_view range, std::string_view initial) {
      text_ += fmt::format("  {} : {}{};\n", name, range,
                           model().starts.size() > 1 ? "" : fmt::format(" init {}", initial));
    };
    // PRISM wants a range of at least two values.
    declare(counter_, fmt::format("[0..{}]", std::max<std::size_t>(model().mdp.state_count() - 1, 1)),
            fmt::to_string(start));
    for (const auto& [name, variable] : variables_) {
      const std::string range =
          fmt::format("[{}..{}]", variable.low, std::max(variable.high, variable.low + 1));
      declare(variable.name, variable.is_boolean ? "bool" : range, variable.value_text(start));
    }
  }

  std::string update(StateId from, StateId to) const {
    std::string text = fmt::format("({}'={})", counter_, to);
    // Any new value would satisfy some condition, and raise its maximum.
    if (to == model().unknown) return text;
    for (const auto& [name, variable] : variables_) {
      if (variable.values[from] != variable.values[to])
        text += fmt::format("&({}'={})", variable.name, variable.value_text(to));
    }
    return text;
  }

  void append_commands(StateId state) {
    const Mdp& mdp = model().mdp;
    portable_.append_output_note(text_ += '\n', state);
    for (const ChoiceId choice : mdp.choices(state)) {
      if (!model().input[choice].exists()) {
        // The sink is no deadlock of the system.
        const bool is_automaton = model().is_timed() && !model().is_chain;
        if (state == model().unknown)
          text_ += fmt::format("  {} {} -> true;\n", is_automaton ? "<>" : "[]", guard(state));
        continue;
      }
      portable_.append_row_note(text_, state, choice);
      const double scale = has_rates(state) ? model().exit_rate[state] : 1;
      std::vector<std::string> branches;
      for (const std::size_t transition : mdp.transitions(choice)) {
        branches.push_back(fmt::format("{}:{}", real(scale * mdp.probability[transition]),
                                       update(state, mdp.target[transition])));
      }
      const std::string head =
          has_rates(state) && !model().is_chain ? "<>" : fmt::format("[{}]", action(state, choice));
      text_ += fmt::format("  {} {} -> {};\n", head, guard(state), fmt::join(branches, " + "));
    }
  }

  void append_starts() {
    std::vector<std::string> terms;
    for (const Start& start : model().starts) {
      std::string& term = terms.emplace_back(guard(start.state));
      for (const auto& [name, variable] : variables_)
        term += fmt::format(" & {}={}", variable.name, variable.value_text(start.state));
    }
    text_ += fmt::format("init {} endinit\n\n", any_of(std::move(terms)));
  }

  void append_labels() {
    const auto is_no_variable = [&](std::string_view proposition) {
      return !variables_.contains(variable_name(proposition));
    };
    for (const auto& [label, states] : portable_.labels(text_, is_no_variable)) {
      std::vector<std::string> terms;
      for (const StateId state : states) terms.push_back(guard(state));
      text_ += fmt::format("label \"{}\" = {};\n", label, any_of(std::move(terms)));
    }
  }

  void append_rewards() {
    const std::vector<std::string> names = portable_.reward_names(text_);
    for (std::size_t at = 0; at < names.size(); ++at) {
      const Rewards& rewards = model().rewards[at];
      std::string items;
      for (const StateId state : model().mdp.states()) {
        if (!rewards.of_state.empty() && rewards.of_state[state] != 0) {
          items += fmt::format("  {} : {};\n", guard(state), real(rewards.of_state[state]));
        }
        for (const ChoiceId choice : model().mdp.choices(state)) {
          if (rewards.of_choice.empty() || rewards.of_choice[choice] == 0) continue;
          items += fmt::format("  [{}] {} : {};\n", action(state, choice), guard(state),
                               real(rewards.of_choice[choice]));
        }
      }
      text_ +=
          fmt::format("\nrewards \"{}\"\n{}endrewards\n", names[at], items.empty() ? "  true : 0;\n" : items);
    }
  }

  /// A large whole number would be read as an integer, and overflow.
  static std::string real(double value) {
    return std::abs(value) > largest_value ? fmt::format("{:.17e}", value) : fmt::to_string(value);
  }

  Portable portable_;
  std::map<std::string_view, ShownVariable> variables_;
  std::string counter_;  ///< The variable that numbers the states.
  std::string module_;
  std::string text_;
};

}  // namespace

std::string prism_text(const Model& model) {
  return PrismWriter(model).write();
}

}  // namespace assay
