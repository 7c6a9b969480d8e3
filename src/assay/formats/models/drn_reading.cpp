#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "assay/base/stopping.hpp"
#include "assay/base/text.hpp"
#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/rows.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/formats/traces.hpp"

namespace assay {
namespace {

/// Storm's name for a choice that has none.
constexpr std::string_view unnamed = "__NOLABEL__";

/// Takes a word, or a text in quotes, off the start of a trimmed line.
std::string_view take_word(std::string_view& line) {
  const bool is_quoted = line.starts_with('"');
  if (is_quoted) line.remove_prefix(1);
  const std::string_view word = line.substr(0, line.find_first_of(is_quoted ? "\"" : " \t"));
  line = trimmed(line.substr(std::min(word.size() + 1, line.size())));
  return word;
}

class DrnReader {
 public:
  explicit DrnReader(const std::shared_ptr<const Source>& source) : source_(source), rest_(source->text) {}

  Model read() && {
    read_header();
    advance();
    for (StopPoll poll; !line_.empty(); poll.after()) read_state();
    const std::size_t states = model_.mdp.state_count();
    const std::size_t choices = model_.mdp.choice_count();
    if (states != state_count_)
      fail(fmt::format("the file ends after {} of its {} states", states, state_count_));
    if (choice_count_.value_or(choices) != choices) {
      fail(fmt::format("the file has {} choices, but @nr_choices says {}", choices, *choice_count_));
    }
    if (model_.starts.empty()) fail("no state has the label init");
    model_.starts_are_alternatives = model_.starts.size() > 1;
    for (Start& start : model_.starts) start.probability = 1.0 / model_.starts.size();
    for (auto& [label, members] : model_.labels) members.resize(states);
    for (Rewards& rewards : model_.rewards) {
      if (!rewards.of_state.empty()) rewards.of_state.resize(states);
      if (!rewards.of_choice.empty()) rewards.of_choice.resize(model_.mdp.choice_count());
    }
    name_rewards();
    std::vector<std::size_t> numbers(states);
    std::ranges::iota(numbers, 0);
    return restored(std::move(model_), read_notes(source_), numbers);
  }

 private:
  [[noreturn]] void fail(const std::string& message) const { fail_at(line_, message); }
  [[noreturn]] void fail_at(std::string_view line, const std::string& message) const {
    throw InputError({source_, static_cast<std::uint32_t>(line.data() - source_->text.data())}, message);
  }

  /// To the next line that says something; it is empty at the end of the file.
  void advance() {
    line_ = rest_.substr(0, 0);
    while (!rest_.empty() && line_.empty()) {
      line_ = trimmed(take_until(rest_, '\n'));
      if (line_.starts_with("//")) line_ = line_.substr(0, 0);
    }
  }

  bool at_keyword(std::string_view keyword) const {
    std::string_view line = line_;
    return take_word(line) == keyword;
  }

  std::size_t count(std::string_view text) const {
    const auto value = to_count(trimmed(text));
    if (!value || *value >= UINT32_MAX)
      fail(fmt::format("expected a whole number, not '{}'", abridged(text)));
    return *value;
  }

  void read_header() {
    bool has_type = false;
    for (advance(); line_ != "@model";) {
      if (!line_.starts_with('@')) fail("expected a header such as `@type: MDP`, or `@model`");
      std::string_view value = line_;
      const std::string_view key = trimmed(take_until(value, ':'));
      advance();
      if (value.empty() && !line_.starts_with('@')) {
        value = line_;
        advance();
      }
      has_type |= key == "@type";
      read_setting(key, trimmed(value));
    }
    if (!has_type) fail("the header has no @type");
  }

  void read_setting(std::string_view key, std::string_view value) {
    const std::string_view next = std::exchange(line_, key);
    if (key == "@type") {
      model_.is_chain = lower_case(value) == "dtmc";
      if (!model_.is_chain && lower_case(value) != "mdp")
        fail(fmt::format("assay reads MDP and DTMC, not '{}'", abridged(value)));
    } else if (key == "@parameters" || key == "@placeholders") {
      if (!value.empty()) fail("a model with parameters must be in PRISM's language");
    } else if (key == "@reward_models") {
      if (!value.empty()) reward_line_ = whole_line(value);
    } else if (key == "@nr_states") {
      state_count_ = count(value);
    } else if (key == "@nr_choices") {
      choice_count_ = count(value);
    } else if (key != "@value_type") {
      fail("unknown header");
    } else if (value.contains("interval")) {
      fail("probabilities that are intervals are not supported");
    }
    line_ = next;
  }

  /// With the blanks before it, if it starts a line.
  std::string_view whole_line(std::string_view part) const {
    const std::string_view text = source_->text;
    const std::size_t at = part.data() - text.data();
    const std::size_t last = text.find_last_not_of(" \t", at - 1);
    return text[last] == '\n' ? text.substr(last + 1, at + part.size() - last - 1) : part;
  }

  /// Storm writes a blank after each name, the empty one included. So blanks count if names are too few.
  void name_rewards() {
    std::vector<std::string_view> names;
    for (std::string_view rest = trimmed(reward_line_); !rest.empty();) names.push_back(take_word(rest));
    if (names.size() < model_.rewards.size()) {
      names.clear();
      for (std::string_view rest = reward_line_; !rest.empty();) {
        names.push_back(rest.substr(0, rest.find_first_of(" \t")));
        rest.remove_prefix(std::min(names.back().size() + 1, rest.size()));
      }
      if (names.size() > model_.rewards.size())
        fail_at(reward_line_, "with these blanks, the names do not match the lists of rewards");
    }
    model_.rewards.resize(std::max(model_.rewards.size(), names.size()));
    for (std::size_t at = 0; at < names.size(); ++at) model_.rewards[at].name = names[at];
    // `R=?` means the unnamed structure in Storm, and the first here.
    std::ranges::stable_partition(model_.rewards,
                                  [](const Rewards& rewards) { return rewards.name.empty(); });
  }

  /// Takes `[1, 0.5]` off the line, if it is there.
  void read_rewards(std::string_view& line, std::vector<double> Rewards::* kind, std::size_t index) {
    if (!line.starts_with('[')) return;
    if (!line.contains(']')) fail("the list of rewards has no ]");
    std::string_view list = take_until(line, ']').substr(1);
    line = trimmed(line);
    for (std::size_t at = 0; !list.empty(); ++at) {
      const auto reward = parse_probability(take_until(list, ','));
      if (!reward || !std::isfinite(reward->value)) fail("a reward must be a number from 0 up");
      if (at == model_.rewards.size()) model_.rewards.emplace_back();
      if (reward->value == 0) continue;
      (model_.rewards[at].*kind).resize(index + 1);
      (model_.rewards[at].*kind)[index] = reward->value;
    }
  }

  void read_state() {
    const StateId state(model_.mdp.state_count());
    std::string_view line = line_;
    if (take_word(line) != "state" || count(take_word(line)) != state)
      fail(fmt::format("expected `state {}`", state));
    read_rewards(line, &Rewards::of_state, state);
    while (!line.empty()) {
      const std::string_view label = take_word(line);
      if (label == "init") {
        if (model_.starts.empty() || model_.starts.back().state != state) model_.starts.push_back({state});
      } else {
        StateSet& members = model_.labels[std::string(label)];
        members.resize(state + 1);
        members[state] = true;
      }
    }
    advance();
    names_in_state_.clear();
    if (!at_keyword("action")) fail(fmt::format("state {} has no action", state));
    while (at_keyword("action")) read_choice(state);
    end_state(model_);
  }

  void read_choice(StateId state) {
    const std::string_view heading = line_;
    std::string_view line = line_;
    take_word(line);
    const std::string_view name = line.starts_with('[') ? unnamed : take_word(line);
    read_rewards(line, &Rewards::of_choice, model_.mdp.choice_count());
    if (!line.empty()) fail("expected the end of the line after an action's name and rewards");
    if (model_.is_chain && !names_in_state_.empty()) fail("a state of a DTMC has one action");
    std::vector<Branch> branches;
    for (advance(); !line_.empty() && !at_keyword("state") && !at_keyword("action"); advance())
      branches.push_back(read_branch());

    const bool is_deadlock = name == unnamed && names_in_state_.empty() && !at_keyword("action") &&
                             branches.size() == 1 && branches[0].to == state &&
                             !earns(model_.mdp.choice_count());
    const InputId input = is_deadlock ? InputId() : input_named(name);
    try {
      add_row(model_, input, branches);
    } catch (const InputError& error) {
      fail_at(heading, error.what());
    }
  }

  bool earns(std::size_t choice) const {
    return std::ranges::any_of(model_.rewards,
                               [&](const Rewards& rewards) { return rewards.of_choice.size() > choice; });
  }

  Branch read_branch() const {
    std::string_view line = line_;
    const std::size_t target = count(take_until(line, ':'));
    if (target >= state_count_)
      fail(fmt::format("@nr_states says that there are only {} states", state_count_));
    const auto probability = parse_probability(line);
    if (!probability) fail("expected a target and a probability, such as `3 : 0.25`");
    return {StateId(target), *probability};
  }

  /// Choices with no name, or with one that the state has used, are told apart by their place.
  InputId input_named(std::string_view written) {
    const std::size_t place = names_in_state_.size();
    std::string name(model_.is_chain ? chain_input : written);
    if (name == unnamed || name.empty()) name = std::to_string(place);
    while (!names_in_state_.insert(name).second) name += fmt::format("#{}", place + 1);
    return model_.alphabet.inputs.intern(name);
  }

  std::shared_ptr<const Source> source_;
  std::string_view rest_;
  std::string_view line_;
  std::string_view reward_line_;
  std::size_t state_count_ = 0;
  std::optional<std::size_t> choice_count_;
  std::set<std::string> names_in_state_;
  Model model_;
};

}  // namespace

Model parse_drn(const std::shared_ptr<const Source>& source) {
  return DrnReader(source).read();
}

}  // namespace assay
