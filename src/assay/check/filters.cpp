#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/check/evaluator.hpp"
#include "assay/language/evaluate.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

/// A `print` filter lists no more states than this.
constexpr std::size_t max_printed_states = 1000;

/// The bounds on the least or the greatest value.
Bounds extreme(Direction direction, const Enclosure& values, const std::vector<StateId>& states) {
  Bounds best = values[states.front()];
  for (const StateId state : states) {
    if (is_better(direction, values.lower[state], best.lower)) best.lower = values.lower[state];
    if (is_better(direction, values.upper[state], best.upper)) best.upper = values.upper[state];
  }
  return best;
}

Bounds total(const Enclosure& values, const std::vector<StateId>& states, double divisor) {
  long double lower = 0;
  long double upper = 0;
  for (const StateId state : states) {
    lower += values.lower[state];
    upper += values.upper[state];
  }
  return {static_cast<double>(lower / divisor), static_cast<double>(upper / divisor)};
}

/// The states whose values cannot be told from the extreme.
Enclosure attaining(Direction direction, const Enclosure& values, const std::vector<StateId>& states) {
  const Bounds best = extreme(direction, values, states);
  std::vector<double> attains(values.lower.size());
  for (const StateId state : states) {
    attains[state] = values.lower[state] <= best.upper && values.upper[state] >= best.lower ? 1 : 0;
  }
  return {attains, attains};
}

std::string listing(const Expr& node, const Model& model, const Enclosure& values,
                    std::vector<StateId> states) {
  if (node->name == "print") {
    std::erase_if(states,
                  [&](StateId state) { return values.lower[state] == 0 && values.upper[state] == 0; });
  }
  std::ranges::sort(states, [&](StateId one, StateId other) { return comes_before(model, one, other); });
  std::string text = fmt::format("{} in {} states:", to_text(node->operands[0]), states.size());
  for (const StateId state : std::span(states).first(std::min(states.size(), max_printed_states))) {
    const double value = plainest(values[state]);
    text += fmt::format(" {}={}", describe_state(model, state),
                        node->type == Type::boolean ? fmt::to_string(value != 0) : fmt::to_string(value));
  }
  return states.size() > max_printed_states ? text + " ..." : text;
}

/// For the filters that give one value for all states.
Bounds summary(const Expr& node, const Model& model, const Enclosure& values,
               const std::vector<StateId>& states) {
  const std::string& name = node->name;
  if (name == "min" || name == "forall") return extreme(Direction::minimum, values, states);
  if (name == "max" || name == "exists") return extreme(Direction::maximum, values, states);
  if (name == "sum" || name == "count") return total(values, states, 1);
  if (name == "avg") return total(values, states, states.size());
  if (name == "range") {
    return {extreme(Direction::minimum, values, states).lower,
            extreme(Direction::maximum, values, states).upper};
  }
  if (name == "state" && states.size() > 1) {
    throw InputError(node->where,
                     fmt::format("this filter needs exactly one state, but {} fit", states.size()));
  }
  return values[std::ranges::min(
      states, [&](StateId one, StateId other) { return comes_before(model, one, other); })];
}

}  // namespace

Enclosure Evaluator::filter(const Expr& node, Accuracy accuracy) {
  const std::size_t size = model_.mdp.state_count();
  StateSet real(size, true);
  if (model_.unknown.exists()) real[model_.unknown] = false;
  const Enclosure fits = evaluate(node->operands[1], {real});
  if (fits.lower != fits.upper && mode_ == Mode::cautious) {
    return Enclosure::constant(size,
                               node->type == Type::boolean ? Bounds{0, 1} : Bounds{-infinity, infinity});
  }
  Focus focus{StateSet(size)};
  std::vector<StateId> states;
  for (const StateId state : model_.mdp.states()) {
    focus.states[state] = real[state] && fits.lower[state] != 0;
    if (focus.states[state]) states.push_back(state);
  }
  if (states.empty()) throw InputError(node->operands[1]->where, "no state fits this filter");

  const std::string& name = node->name;
  const bool prints = name.starts_with("print");
  if (name.starts_with("arg") && accuracy == Accuracy::plain) accuracy = Accuracy::fine;
  Enclosure values = evaluate(node->operands[0], prints ? Focus{real} : focus, accuracy);
  if (name.starts_with("arg")) {
    return attaining(name == "argmin" ? Direction::minimum : Direction::maximum, values, states);
  }
  if (prints) {
    notes_.push_back(listing(node, model_, values, std::move(states)));
    return values;
  }
  return Enclosure::constant(size, summary(node, model_, values, states));
}

}  // namespace assay
