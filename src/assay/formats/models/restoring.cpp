#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "assay/base/text.hpp"
#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/portable.hpp"
#include "assay/formats/models/rows.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

class Restorer {
 public:
  Restorer(Model model, std::span<const Note> notes, std::span<const std::size_t> numbers)
      : model_(std::move(model)), notes_(notes) {
    StateSet gone(model_.mdp.state_count());
    for (const Note& note : notes) {
      if (note.kind == "unknown") join_copies(note.count(0), numbers, gone);
      if (note.kind == "spare") mark_spare(note, numbers, gone);
    }
    for (std::size_t kept = 0; const StateId state : model_.mdp.states()) {
      if (!gone[state]) state_numbered_.emplace(numbers[state], StateId(kept++));
    }
    if (std::ranges::contains(gone, true)) remove_states(model_, gone);
    // An export spells a label of its own `deadlock_`.
    model_.labels.erase("deadlock");
  }

  Model restore() && {
    // Notes name inputs and rewards as the file does, so renaming comes after the others.
    for_each("seen", &Restorer::restore_counts);
    for_each("earns", &Restorer::restore_reward);
    for_each("holds", &Restorer::restore_label);
    for_each("unknown", &Restorer::restore_sink);
    restore_outputs();
    rename();
    for_each("start", &Restorer::restore_starts);
    drop_shown_labels(model_);
    require_shown_labels();
    return std::move(model_);
  }

 private:
  auto of_kind(std::string_view kind) const {
    return notes_ | std::views::filter([kind](const Note& note) { return note.kind == kind; });
  }

  void for_each(std::string_view kind, void (Restorer::*action)(const Note&)) {
    for (const Note& note : of_kind(kind)) (this->*action)(note);
  }

  /// In PRISM's language, the sink has a copy for each value of the variables.
  void join_copies(std::size_t number, std::span<const std::size_t> numbers, StateSet& gone) {
    const StateId first(std::ranges::find(numbers, number) - numbers.begin());
    const auto redirect = [&](StateId& state) {
      if (numbers[state] == number) state = first;
    };
    std::ranges::for_each(model_.mdp.target, redirect);
    std::ranges::for_each(model_.starts, redirect, &Start::state);
    for (const StateId state : model_.mdp.states()) {
      if (numbers[state] == number && state != first) gone[state] = true;
    }
  }

  void mark_spare(const Note& note, std::span<const std::size_t> numbers, StateSet& gone) const {
    const StateId spare(std::ranges::find(numbers, note.count(0)) - numbers.begin());
    if (spare == numbers.size()) return;
    if (std::ranges::contains(model_.starts, spare, &Start::state))
      note.fail("this state is no longer spare");
    gone[spare] = true;
    for (const StateId state : model_.mdp.states()) {
      for (const ChoiceId choice : model_.mdp.choices(state)) {
        for (const std::size_t transition : model_.mdp.transitions(choice)) {
          if (state != spare && model_.mdp.target[transition] == spare)
            note.fail("this state is no longer spare");
        }
      }
    }
  }

  /// Nothing if the state cannot be reached.
  StateId state_at(const Note& note, std::size_t place) const {
    const auto found = state_numbered_.find(note.count(place));
    return found == state_numbered_.end() ? StateId() : found->second;
  }

  ChoiceId choice_at(const Note& note, std::size_t place) const {
    const StateId state = state_at(note, place);
    const InputId input = model_.alphabet.inputs.find(note.word(place + 1));
    if (!state.exists() || !input.exists()) return {};
    for (const ChoiceId choice : model_.mdp.choices(state)) {
      if (model_.input[choice] == input) return choice;
    }
    return {};
  }

  void restore_counts(const Note& note) {
    const ChoiceId choice = choice_at(note, 0);
    if (!choice.exists()) return;
    model_.counts.resize(model_.mdp.transition_count());
    const auto [first, last] = model_.mdp.transitions(choice);
    const auto targets = std::span(model_.mdp.target).subspan(first, last - first);
    for (std::size_t place = 2; place < note.words.size(); place += 2) {
      const StateId to = state_at(note, place);
      const auto found = std::ranges::lower_bound(targets, to);
      if (found != targets.end() && *found == to)
        model_.counts[first + (found - targets.begin())] = note.count(place + 1);
    }
  }

  void restore_reward(const Note& note) {
    const auto known = std::ranges::find(model_.rewards, note.word(0), &Rewards::name);
    Rewards& rewards = known != model_.rewards.end() ? *known : model_.rewards.emplace_back(note.word(0));
    const auto set = [&](std::vector<double>& values, std::size_t size, auto id) {
      if (!id.exists()) return;
      values.resize(size);
      values[id] = note.number(1);
    };
    if (note.words.size() == 3) set(rewards.of_state, model_.mdp.state_count(), state_at(note, 2));
    if (note.words.size() > 3) set(rewards.of_choice, model_.mdp.choice_count(), choice_at(note, 2));
  }

  void restore_label(const Note& note) {
    StateSet& states = model_.labels[note.word(0)];
    states.resize(model_.mdp.state_count());
    for (std::size_t place = 1; place < note.words.size(); ++place) {
      if (const StateId state = state_at(note, place); state.exists()) states[state] = true;
    }
  }

  void restore_sink(const Note& note) {
    model_.unknown = state_at(note, 0);
    if (!model_.unknown.exists()) return;
    // Its loop is there only so that other tools see no deadlock.
    const Indices<ChoiceId> choices = model_.mdp.choices(model_.unknown);
    const Indices<std::size_t> loop = model_.mdp.transitions(choices[0]);
    if (choices.size() == 1 && loop.size() == 1 && model_.mdp.target[loop[0]] == model_.unknown)
      model_.input[choices[0]] = InputId();
  }

  void restore_outputs() {
    for (const Note& note : of_kind("shows")) {
      model_.output.resize(model_.mdp.state_count());
      const StateId state = state_at(note, 0);
      if (state.exists()) model_.output[state] = model_.alphabet.outputs.intern(note.word(1));
    }
    const auto is_shown = [](OutputId output) { return output.exists() && output != disabled_output; };
    if (!std::ranges::all_of(model_.output, is_shown))
      notes_.front().fail("the model has gained states since assay wrote it");
    if (model_.output.empty()) return;
    for (const Note& note : of_kind("counter")) require_shown_values(note);
    model_.valuations = {};
    model_.definitions = nullptr;
  }

  /// Outputs take the place of variables and labels, so an edit to those alone would be lost.
  void require_shown_values(const Note& counter) const {
    for (const Variable& variable : model_.valuations.variables) {
      if (variable.name == counter.word(0)) continue;
      for (const StateId state : model_.mdp.states()) {
        const auto shown = shown_number(output_text(model_, state), variable.name);
        if (shown && *shown != variable.read(model_.valuations.packed(state))) fail_as_edited(variable.name);
      }
    }
  }

  void require_shown_labels() const {
    for (const auto& [label, states] : model_.labels) {
      const auto shows = [&](std::string_view output) {
        return std::ranges::contains(propositions(output), label);
      };
      if (std::ranges::any_of(model_.alphabet.outputs.names(), shows)) fail_as_edited(label);
    }
  }

  [[noreturn]] void fail_as_edited(std::string_view name) const {
    notes_.front().fail(fmt::format("'{}' no longer agrees with what the states show", abridged(name)));
  }

  void rename() {
    Alphabet alphabet;
    std::vector<InputId> inputs(model_.alphabet.inputs.size());
    for (const Note& note : of_kind("input")) {
      const InputId written = model_.alphabet.inputs.find(note.word(0));
      const InputId id = add_input(alphabet, note.words.back(), note);
      if (written.exists()) inputs[written] = id;
    }
    for (InputId& input : model_.input) {
      if (!input.exists()) continue;
      if (!inputs[input].exists())
        inputs[input] = add_input(alphabet, model_.alphabet.inputs[input], notes_.front());
      input = inputs[input];
    }
    model_.alphabet.inputs = std::move(alphabet.inputs);

    decltype(model_.labels) renamed;
    for (const Note& note : of_kind("proposition")) {
      auto label = model_.labels.extract(note.word(0));
      renamed[note.word(1)] = label ? std::move(label.mapped()) : StateSet(model_.mdp.state_count());
    }
    model_.labels.merge(renamed);
    for (const Note& note : of_kind("rewards")) {
      if (note.count(0) < model_.rewards.size()) model_.rewards[note.count(0)].name = note.word(1);
    }
  }

  static InputId add_input(Alphabet& alphabet, const std::string& name, const Note& note) {
    if (name.empty() || alphabet.inputs.find(name).exists()) {
      note.fail(fmt::format("the input '{}' is empty or named twice", abridged(name)));
    }
    return alphabet.inputs.intern(name);
  }

  void restore_starts(const Note& note) {
    const Mdp& mdp = model_.mdp;
    const StateId dummy = state_at(note, 0);
    if (!dummy.exists()) return;
    if (model_.starts.size() != 1 || model_.starts[0].state != dummy || mdp.choices(dummy).size() != 1 ||
        dummy == model_.unknown || std::ranges::contains(mdp.target, dummy)) {
      note.fail("this is no longer a dummy start state");
    }
    model_.starts.clear();
    for (const std::size_t transition : mdp.transitions(mdp.choices(dummy)[0])) {
      model_.starts.push_back({mdp.target[transition], mdp.probability[transition]});
    }
    model_.starts_are_alternatives = note.words.back() == "alternatives";
    StateSet gone(mdp.state_count());
    gone[dummy] = true;
    remove_states(model_, gone);
    state_numbered_.clear();
  }

  Model model_;
  std::span<const Note> notes_;
  std::unordered_map<std::size_t, StateId> state_numbered_;
};

}  // namespace

Model restored(Model model, std::span<const Note> notes, std::span<const std::size_t> numbers) {
  return notes.empty() ? std::move(model) : Restorer(std::move(model), notes, numbers).restore();
}

}  // namespace assay
