#include "assay/language/exact.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "assay/language/compiled/exact_forms.hpp"
#include "assay/language/compiled/quantity.hpp"
#include "assay/language/semantics/definitions.hpp"

namespace assay {
namespace {

/// Whoever holds a copy of a model may have changed its numbers, so an id counts only if it still fits.
Rational exact_or_decimal(const Model& model, const std::vector<FunctionId>& ids, std::size_t index,
                          double value) {
  if (index < ids.size()) {
    const language::Algebra& algebra = *model.definitions->numbers.algebra;
    const FunctionId id = ids[index];
    if (algebra.is_constant(id) && algebra.value(id) == value) return algebra.exact()[id]->constant;
  }
  return shortest_decimal(value);
}

Rational exact_reward(const Model& model, std::size_t rewards, const std::vector<double>& values,
                      std::vector<FunctionId> RewardFunctions::* ids, std::size_t index) {
  if (values.empty()) return 0;
  if (!model.definitions || rewards >= model.definitions->numbers.rewards.size()) {
    return shortest_decimal(values[index]);
  }
  return exact_or_decimal(model, model.definitions->numbers.rewards[rewards].*ids, index, values[index]);
}

StateId owner_of(const Mdp& mdp, std::size_t choice) {
  return StateId(std::ranges::upper_bound(mdp.first_choice, choice) - mdp.first_choice.begin() - 1);
}

/// The sum of the state's rates, if it has any and the model's text still fits them.
std::optional<Rational> written_exit_rate(const Model& model, StateId state) {
  if (!model.is_timed() || model.exit_rate[state] == 0 || !model.definitions) return std::nullopt;
  const auto& [algebra, rates, rewards] = model.definitions->numbers;
  if (rates.size() != model.mdp.transition_count()) return std::nullopt;
  Rational sum = 0;
  for (const std::size_t transition : model.mdp.transitions(model.mdp.choices(state)[0])) {
    const FunctionId id = rates[transition];
    if (!algebra->is_constant(id) ||
        algebra->value(id) / model.exit_rate[state] != model.mdp.probability[transition]) {
      return std::nullopt;
    }
    sum += algebra->exact()[id]->constant;
  }
  return sum;
}

Rational written_value(const Model& model, FunctionId id) {
  return model.definitions->numbers.algebra->exact()[id]->constant;
}

}  // namespace

Rational language::decimal_value(std::string_view digits) {
  using boost::multiprecision::cpp_int;
  const std::size_t mark = digits.find_first_of("eE");
  int exponent = mark == std::string_view::npos ? 0 : std::stoi(std::string(digits.substr(mark + 1)));
  cpp_int whole = 0;
  bool in_fraction = false;
  for (const char letter : digits.substr(0, mark)) {
    in_fraction |= letter == '.';
    if (letter == '.' || letter == '-') continue;
    whole = whole * 10 + (letter - '0');
    if (in_fraction) --exponent;
  }
  if (digits.starts_with('-')) whole = -whole;
  const cpp_int scale = pow(cpp_int(10), static_cast<unsigned>(std::abs(exponent)));
  return exponent < 0 ? Rational(whole, scale) : Rational(whole * scale);
}

Rational shortest_decimal(double value) {
  return language::decimal_value(fmt::format("{}", value));
}

Rational exact_probability(const Model& model, std::size_t transition) {
  const double value = model.mdp.probability[transition];
  if (!model.definitions) return shortest_decimal(value);
  const std::vector<FunctionId>& ids = model.definitions->numbers.probability;
  if (model.is_timed()) {
    const std::vector<std::uint32_t>& first = model.mdp.first_transition;
    const StateId state =
        owner_of(model.mdp, std::ranges::upper_bound(first, transition) - first.begin() - 1);
    if (const auto sum = written_exit_rate(model, state)) return written_value(model, ids[transition]) / *sum;
  }
  return exact_or_decimal(model, ids, transition, value);
}

Rational exact_sojourn(const Model& model, StateId state) {
  if (!model.is_timed() || model.exit_rate[state] == 0) return model.is_timed() ? 0 : 1;
  return 1 / written_exit_rate(model, state).value_or(shortest_decimal(model.exit_rate[state]));
}

Rational exact_state_reward(const Model& model, std::size_t rewards, StateId state) {
  return exact_reward(model, rewards, model.rewards[rewards].of_state, &RewardFunctions::of_state, state);
}

Rational exact_choice_reward(const Model& model, std::size_t rewards, ChoiceId choice) {
  const StateId state = owner_of(model.mdp, choice);
  if (const auto sum = written_exit_rate(model, state); sum && !model.rewards[rewards].of_choice.empty()) {
    const language::Numbers& numbers = model.definitions->numbers;
    if (rewards < numbers.rewards.size() && choice < numbers.rewards[rewards].of_choice.size()) {
      const FunctionId rate = numbers.rewards[rewards].of_choice[choice];
      if (numbers.algebra->is_constant(rate)) return written_value(model, rate) / *sum;
    }
  }
  return exact_reward(model, rewards, model.rewards[rewards].of_choice, &RewardFunctions::of_choice, choice);
}

std::optional<Rational> exact_constant(const Expr& expression) {
  if (!expression->is_constant()) return std::nullopt;
  language::Machine machine;
  language::Algebra algebra;
  const FunctionId id = language::Quantity(expression, machine, algebra).value(machine, algebra);
  const auto& form = algebra.exact()[id];
  return form ? std::optional(form->constant) : std::nullopt;
}

}  // namespace assay
