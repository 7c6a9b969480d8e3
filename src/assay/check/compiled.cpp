#include "assay/check/compiled.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "assay/language/evaluate.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

void read_relation(Compiled& compiled) {
  const Expression& node = *compiled.node;
  if (node.op == Op::exists || node.op == Op::for_all) {
    const bool exists = node.op == Op::exists;
    compiled.direction = exists ? Direction::maximum : Direction::minimum;
    compiled.threshold = Threshold{.value = exists ? 0.0 : 1.0, .is_strict = exists};
    return;
  }
  const Details& details = *node.details;
  const bool is_upper = details.relation == Op::less || details.relation == Op::less_equal;
  const bool is_strict = details.relation == Op::less || details.relation == Op::greater;
  if (details.threshold) compiled.threshold = {evaluate_constant(details.threshold), is_upper, is_strict};
  compiled.direction =
      details.direction.value_or(!details.threshold || is_upper ? Direction::maximum : Direction::minimum);
}

/// Looks through the path formula, but not into the operators inside it.
Expr find_total_bound(const Expr& path) {
  if (path->bounds_total()) return path;
  for (const Expr& operand : path->operands) {
    if (operand->type != Type::path) continue;
    if (Expr found = find_total_bound(operand)) return found;
  }
  return nullptr;
}

void read_total_bound(Compiled& compiled) {
  const Expr node = find_total_bound(compiled.node->operands[0]);
  if (!node) return;
  const bool is_lone = compiled.formula.until && compiled.node->op == Op::probability;
  if (is_temporal(node->op) && !is_lone) {
    throw InputError(node->where,
                     "a bound on time or on a reward is supported only where the formula of a P has no other "
                     "temporal operator, and in C and I");
  }
  const Details& details = *node->details;
  const bool is_time = details.clock == Clock::time;
  TotalBound& bound = compiled.total_bound.emplace(is_time ? "time" : node->name, is_time);
  if (details.first_step) bound.least = details.first_step->value;
  if (details.last_step) bound.most = details.last_step->value;
  bound.is_strict = details.is_strict;
}

void read_formula(Compiled& compiled) {
  using enum Compiled::Kind;
  const Expr& path = compiled.node->operands[0];
  const bool is_reward = compiled.node->op == Op::reward;
  if (path->op == Op::cumulative || path->op == Op::instantaneous || path->op == Op::long_run) {
    compiled.kind = path->op == Op::cumulative ? cumulative : instantaneous;
    if (path->op == Op::long_run) compiled.kind = is_reward ? long_run_mean : long_run_share;
    compiled.formula = {path->operands,
                        {.states = {{.edges = {{}}}}, .rejecting = {{}}, .horizon = path->steps().last}};
  } else if (is_reward) {
    compiled.kind = reward_until;
    compiled.formula = reward_formula(path);
  } else {
    compiled.formula = probability_formula(path);
  }
  read_total_bound(compiled);
}

/// The node that names the operator's rewards.
Expr rewarded_node(const Compiled& compiled) {
  return compiled.has_reward_bound() ? find_total_bound(compiled.node->operands[0]) : compiled.node;
}

[[noreturn]] void refuse_without_rewards(const Expr& node) {
  throw InputError(node->where,
                   "there are no rewards to add up: say what earns them, as in [[--reward 1]] (each step), "
                   "[[--reward LABEL=10]] or [[--reward VARIABLE]]");
}

/// Where states show outputs, `R{"prize"}` is short for `--reward prize`.
RewardRules rules_for(const Expr& node, const RewardRules& given, const Model* context) {
  if (node->details->counts_time) return RewardRules({"1"});
  if (!given.empty()) return given;
  const bool has_structures = context != nullptr && (!context->rewards.empty() || context->output.empty());
  if (has_structures) return {};
  if (node->name.empty()) refuse_without_rewards(node);
  return RewardRules({node->name});
}

}  // namespace

bool Compiled::needs_chain() const {
  return !threshold && !node->details->direction;
}

double Compiled::most_to_earn(std::uint32_t steps_taken) const {
  constexpr double unbounded = std::numeric_limits<double>::infinity();
  const std::optional<std::uint32_t>& horizon = formula.automaton.horizon;
  if (kind == Kind::reward_until || !horizon) return unbounded;
  const double steps = kind == Kind::instantaneous ? 1 : *horizon - steps_taken;
  if (steps == 0) return 0;
  return rules.empty() ? unbounded : steps * rules.most_per_step();
}

bool has_operators(const Expr& expression) {
  return needs_checker(expression->op) || std::ranges::any_of(expression->operands, has_operators);
}

Compiled compile_operator(const Expr& node, const RewardRules& rules, const Model* context) {
  Compiled compiled{.node = node, .has_nested_operators = has_operators(node->operands[0])};
  read_relation(compiled);
  read_formula(compiled);
  const bool has_rewards = compiled.is_reward() || compiled.has_reward_bound();
  if (has_rewards) compiled.rules = rules_for(rewarded_node(compiled), rules, context);
  if (!has_rewards && compiled.has_nested_operators) compiled.rules = rules;
  if (has_rewards && context != nullptr && reward_structure(compiled, *context)) compiled.rules = {};
  return compiled;
}

std::optional<std::size_t> reward_structure(const Compiled& compiled, const Model& model) {
  const Expr node = rewarded_node(compiled);
  if (node->details->counts_time) return std::nullopt;
  if (const Expr& number = node->details->reward_number) {
    if (number->value >= 1 && number->value <= model.rewards.size()) return number->value - 1;
    throw InputError(node->where, fmt::format("there is no reward structure number {}: the model has {}",
                                              number->value, model.rewards.size()));
  }
  std::vector<std::string> names;
  for (const Rewards& rewards : model.rewards) {
    if (!node->name.empty() && rewards.name == node->name) return names.size();
    names.push_back(fmt::format("\"{}\"", rewards.name));
  }
  if (!compiled.rules.empty()) return std::nullopt;
  if (names.empty()) refuse_without_rewards(node);
  if (node->name.empty()) return 0;
  throw InputError(node->where, fmt::format("there is no reward structure \"{}\": the model has {}",
                                            node->name, fmt::join(names, ", ")));
}

RewardTable::RewardTable(const Compiled& compiled, const Model& model) : model_(model) {
  if (const auto number = reward_structure(compiled, model)) {
    structure_ = &model.rewards[*number];
    return;
  }
  const RewardRules& rules = compiled.rules;
  for (const std::string& input : model.alphabet.inputs.names()) by_input_.push_back(rules.of_input(input));
  if (compiled.node->details->counts_time) {
    by_output_.assign(std::max(model.mdp.state_count(), model.alphabet.outputs.size()), 1);
  } else if (model.output.empty()) {
    for (const StateId state : model.mdp.states())
      by_output_.push_back(rules.of_output(output_text(model, state)));
  } else {
    for (const std::string& output : model.alphabet.outputs.names())
      by_output_.push_back(rules.of_output(output));
  }
}

double RewardTable::of_state(StateId state) const {
  if (structure_ != nullptr) return structure_->of_state.empty() ? 0 : structure_->of_state[state];
  return model_.output.empty() ? by_output_[state] : by_output_[model_.output[state]];
}

bool RewardTable::has_negative() const {
  const auto any_in = [](const std::vector<double>& amounts) {
    return std::ranges::any_of(amounts, [](double amount) { return amount < 0; });
  };
  if (structure_ != nullptr) return any_in(structure_->of_state) || any_in(structure_->of_choice);
  return any_in(by_output_) || any_in(by_input_);
}

double RewardTable::of_choice(ChoiceId choice) const {
  if (!choice.exists()) return 0;
  if (structure_ != nullptr) return structure_->of_choice.empty() ? 0 : structure_->of_choice[choice];
  return model_.input[choice].exists() ? by_input_[model_.input[choice]] : 0;
}

}  // namespace assay
