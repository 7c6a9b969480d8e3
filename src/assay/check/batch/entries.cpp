#include "assay/check/batch/entries.hpp"

#include <algorithm>

namespace assay {

Entries::Entries(const ParametricModel& model, const Compiled& compiled)
    : model_(model), functions_(model.functions), is_positive_(functions_.size()) {
  if (const auto number = compiled.is_reward() ? reward_structure(compiled, model.model) : std::nullopt)
    rewards_ = &model.rewards[*number];
  for (const FunctionId function : model.probability) kept_positive(function);
  for (const FunctionId function : model.rate) kept_positive(function);
}

bool Entries::fill(std::span<const double> point, std::span<double> table) const {
  evaluate_functions(functions_, point, table);
  return std::ranges::all_of(positive_, [&](FunctionId function) { return table[function] > 0; });
}

FunctionId Entries::constant(double value) {
  const auto [known, is_new] = constants_.emplace(value, FunctionId(functions_.size()));
  if (is_new) functions_.push_back({.constant = value});
  return known->second;
}

FunctionId Entries::of_state(StateId state) {
  if (rewards_ == nullptr) return constant(1);
  return rewards_->of_state.empty() ? constant(0) : kept_positive(rewards_->of_state[state]);
}

FunctionId Entries::of_choice(ChoiceId choice) {
  const bool earns = rewards_ != nullptr && !rewards_->of_choice.empty() && choice.exists();
  return earns ? kept_positive(rewards_->of_choice[choice]) : constant(0);
}

FunctionId Entries::of_visit(StateId state, ChoiceId choice) {
  FunctionId staying = of_state(state);
  if (model_.model.sojourn(state) == 0) return of_choice(choice);
  if (model_.model.is_timed()) staying = combine(Function::Kind::quotient, staying, model_.exit_rate[state]);
  return combine(Function::Kind::sum, staying, of_choice(choice));
}

FunctionId Entries::earning_rate(StateId state) {
  FunctionId leaving = of_choice(model_.model.mdp.choices(state)[0]);
  if (model_.model.is_timed()) leaving = combine(Function::Kind::product, leaving, model_.exit_rate[state]);
  return combine(Function::Kind::sum, leaving, of_state(state));
}

FunctionId Entries::combine(Function::Kind kind, FunctionId left, FunctionId right) {
  if (is_zero(left)) return kind == Function::Kind::sum ? right : left;
  if (is_zero(right)) return left;
  const auto [known, is_new] =
      combined_.emplace(std::tuple(kind, left, right), FunctionId(functions_.size()));
  if (is_new) functions_.push_back({.kind = kind, .left = left, .right = right});
  return known->second;
}

FunctionId Entries::kept_positive(FunctionId function) {
  if (!functions_[function].is_constant() && !is_positive_[function]) positive_.push_back(function);
  is_positive_[function] = true;
  return function;
}

bool Entries::is_zero(FunctionId function) const {
  return functions_[function].is_constant() && functions_[function].constant == 0;
}

}  // namespace assay
