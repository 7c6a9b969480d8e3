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

/// What rates that were printed with six digits may be off by.
constexpr double printed_rate_error = 1e-5;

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
      const std::string type = lower_case(value);
      model_.is_chain = type == "dtmc" || type == "ctmc";
      is_timed_ = type == "ctmc" || type == "markov automaton" || type == "ma";
      if (!model_.is_chain && !is_timed_ && type != "mdp")
        fail(fmt::format("assay reads MDP, DTMC, CTMC and Markov Automaton, not '{}'", abridged(value)));
      if (is_timed_) model_.alphabet.measures = {{std::string(time_measure), 0}};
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
      const std::string_view text = trimmed(take_until(list, ','));
      const bool is_negative = text.starts_with('-');
      const auto reward = parse_probability(text.substr(is_negative ? 1 : 0));
      if (!reward || !std::isfinite(reward->value)) fail("a reward must be a finite number");
      if (at == model_.rewards.size()) model_.rewards.emplace_back();
      if (reward->value == 0) continue;
      (model_.rewards[at].*kind).resize(index + 1);
      (model_.rewards[at].*kind)[index] = is_negative ? -reward->value : reward->value;
    }
  }

  /// Takes `!2.5` off the line. A CTMC's rows hold its rates, so it can do without.
  void read_exit_rate(std::string_view& line) {
    if (model_.is_chain && !line.starts_with('!')) return model_.exit_rate.push_back(0);
    const auto rate = line.starts_with('!') ? parse_probability(take_word(line).substr(1)) : std::nullopt;
    if (!rate || !std::isfinite(rate->value))
      fail("expected an exit rate that is not negative, such as !2.5");
    model_.exit_rate.push_back(rate->value);
  }

  /// Turns a CTMC's row into probabilities. One without rates is a deadlock.
  void divide_by_exit_rate(StateId state, std::vector<Branch>& branches, std::string_view heading) {
    double sum = 0;
    for (const Branch& branch : branches) sum += branch.probability.value;
    const double stated = std::exchange(model_.exit_rate[state], sum > 0 ? sum : 1);
    if (!std::isfinite(sum) || (stated > 0 && std::abs(sum - stated) > printed_rate_error * stated))
      fail_at(heading,
              fmt::format("the rates sum to {:.7g}, but the state's exit rate is {:.7g}", sum, stated));
    for (Branch& branch : branches) branch.probability = {branch.probability.value / model_.exit_rate[state]};
    if (sum == 0) branches = {{state, {1}}};
  }

  void read_state() {
    const StateId state(model_.mdp.state_count());
    std::string_view line = line_;
    if (take_word(line) != "state" || count(take_word(line)) != state)
      fail(fmt::format("expected `state {}`", state));
    if (is_timed_) read_exit_rate(line);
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
    if (model_.is_chain && !names_in_state_.empty()) fail("a state of a chain has one action");
    std::vector<Branch> branches;
    for (advance(); !line_.empty() && !at_keyword("state") && !at_keyword("action"); advance())
      branches.push_back(read_branch());

    const bool has_rates = is_timed_ && (model_.is_chain || model_.exit_rate[state] > 0);
    if (is_timed_ && model_.is_chain) divide_by_exit_rate(state, branches, heading);
    if (has_rates && !model_.is_chain && at_keyword("action")) {
      // The state's other choices take no time, and so come before its rates.
      model_.exit_rate[state] = 0;
      for (Rewards& rewards : model_.rewards)
        rewards.of_choice.resize(std::min(rewards.of_choice.size(), model_.mdp.choice_count()));
      return;
    }
    const bool is_deadlock = name == unnamed && names_in_state_.empty() && !at_keyword("action") &&
                             branches.size() == 1 && branches[0].to == state &&
                             !earns(model_.mdp.choice_count());
    const InputId input = is_deadlock ? InputId() : input_named(has_rates ? chain_input : name);
    if (is_deadlock && is_timed_ && !has_rates) model_.exit_rate[state] = 1;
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
    if (!probability) {
      fail(is_timed_ && model_.is_chain
               ? "expected a target and a rate that is not negative, such as `3 : 2.5`"
               : "expected a target and a probability, such as `3 : 0.25`");
    }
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
  bool is_timed_ = false;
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
