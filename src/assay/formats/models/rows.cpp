#include "assay/formats/models/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "assay/base/error.hpp"
#include "assay/base/text.hpp"

namespace assay {
namespace {

/// What sums of doubles, or of numbers printed with six digits, may be off by.
constexpr double exact_sum_error = 1e-12;
constexpr double printed_sum_error = 1e-5;

/// AALpy can round to two places or more; a single digit is taken at its word.
double rounding_of(std::string_view text) {
  take_until(text, '.');
  return text.size() < 2 || !to_count(text) ? 0 : 0.5 * std::pow(10, -static_cast<double>(text.size()));
}

/// An empty list stays so.
template <class Values>
void keep_only(Values& values, const std::vector<std::size_t>& places, std::size_t width = 1) {
  if (values.empty()) return;
  std::size_t kept = 0;
  for (const std::size_t place : places) {
    for (std::size_t part = 0; part < width; ++part) values[kept++] = values[place * width + part];
  }
  values.resize(kept);
}

}  // namespace

std::optional<Probability> parse_probability(std::string_view text) {
  text = trimmed(text);
  std::string_view rest = text;
  const auto numerator = to_number(trimmed(take_until(rest, '/')));
  const auto denominator = text.contains('/') ? to_number(trimmed(rest)) : 1;
  if (!numerator || !denominator || *denominator <= 0 || *numerator < 0) return std::nullopt;
  return Probability{*numerator / *denominator, rounding_of(text)};
}

void add_row(Model& model, InputId input, std::span<Branch> branches) {
  double sum = 0;
  double rounding = 0;
  for (const Branch& branch : branches) {
    sum += branch.probability.value;
    rounding += branch.probability.rounding;
  }
  const double error = std::abs(sum - 1);
  if (!(error < std::max(rounding - exact_sum_error, printed_sum_error)) || sum == 0) {
    throw InputError(fmt::format("the probabilities sum to {:.7g}, not 1", sum));
  }
  if (!std::ranges::is_sorted(branches, {}, &Branch::to)) std::ranges::stable_sort(branches, {}, &Branch::to);
  Mdp& mdp = model.mdp;
  for (StateId last; const auto& [to, probability] : branches) {
    if (probability.value == 0) continue;
    if (to != last) mdp.add_transition(last = to, 0);
    mdp.probability.back() += error > exact_sum_error ? probability.value / sum : probability.value;
  }
  mdp.end_choice();
  model.input.push_back(input);
}

void end_state(Model& model) {
  if (model.mdp.first_choice.back() == model.mdp.choice_count()) {
    Branch loop{StateId(model.mdp.state_count()), {.value = 1}};
    add_row(model, InputId(), {&loop, 1});
  }
  model.mdp.end_state();
}

void remove_states(Model& model, const StateSet& gone) {
  const Mdp old = std::exchange(model.mdp, {});
  std::vector<std::size_t> states;
  std::vector<std::size_t> choices;
  std::vector<std::size_t> transitions;
  std::vector<StateId> renumbered(old.state_count());
  for (const StateId state : old.states()) {
    if (gone[state]) continue;
    renumbered[state] = StateId(states.size());
    states.push_back(state);
  }
  for (const std::size_t state : states) {
    for (const ChoiceId choice : old.choices(StateId(state))) {
      choices.push_back(choice);
      for (const std::size_t transition : old.transitions(choice)) {
        transitions.push_back(transition);
        ASSAY_ASSERT(!gone[old.target[transition]]);
        model.mdp.add_transition(renumbered[old.target[transition]], old.probability[transition]);
      }
      model.mdp.end_choice();
    }
    model.mdp.end_state();
  }
  keep_only(model.counts, transitions);
  keep_only(model.input, choices);
  keep_only(model.output, states);
  keep_only(model.exit_rate, states);
  keep_only(model.valuations.words, states, model.valuations.words_per_state);
  for (auto& [label, members] : model.labels) keep_only(members, states);
  for (Rewards& rewards : model.rewards) {
    keep_only(rewards.of_state, states);
    keep_only(rewards.of_choice, choices);
    if (std::ranges::all_of(rewards.of_state, std::logical_not())) rewards.of_state.clear();
  }
  for (Start& start : model.starts) start.state = renumbered[start.state];
  if (model.unknown.exists()) model.unknown = renumbered[model.unknown];
}

}  // namespace assay
