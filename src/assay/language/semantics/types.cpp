#include "assay/language/semantics/types.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "assay/language/evaluate.hpp"
#include "assay/language/syntax/spelling.hpp"

namespace assay::language {
namespace {

/// A real constant that is built on others doubles in size with each; past this it is rounded to a double.
constexpr std::uint32_t largest_exact_constant = 200;

std::string_view type_name(Type type) {
  switch (type) {
    case Type::boolean:
      return "true or false";
    case Type::integer:
      return "an integer";
    case Type::path:
      return "a path formula";
    default:
      return "a number";
  }
}

[[noreturn]] void wrong_type(const Expression& found, Type wanted) {
  std::string_view is = type_name(found.type);
  if (wanted == Type::integer && found.type == Type::real) {
    const bool is_large = found.op == Op::literal && found.value > INT32_MAX;
    is = is_large ? "too large for one" : "a real number; floor, ceil or round make an integer of it";
  }
  const std::string_view needed = type_name(wanted == Type::path ? Type::boolean : wanted);
  throw InputError(found.where, fmt::format("expected {}, but this is {}", needed, is));
}

Type wider(Type one, Type other) {
  if (one == Type::unknown || other == Type::unknown) return Type::unknown;
  return std::max(one, other);
}

/// Requires `wanted` of every operand, and returns the type that covers them all.
Type common_type(Expression& node, Type wanted) {
  for (Expr& operand : node.operands) operand = require_type(operand, wanted);
  Type common = node.operands.front()->type;
  for (const Expr& operand : node.operands) common = wider(common, operand->type);
  return common;
}

void check_argument_count(const Expression& node) {
  const Spelling* function = find_spelling(built_in_functions, node.op);
  if (function == nullptr || node.op == Op::minimum || node.op == Op::maximum) return;
  const bool is_unary = node.op >= Op::floor;
  if (node.operands.size() != (is_unary ? 1 : 2)) {
    throw InputError(node.where,
                     fmt::format("{} takes {}", function->text, is_unary ? "one number" : "two numbers"));
  }
}

Type arithmetic_type(Expression& node) {
  check_argument_count(node);
  const Type common = common_type(node, node.op == Op::modulo ? Type::integer : Type::real);
  if (node.op == Op::divide || node.op == Op::logarithm) return common == Type::unknown ? common : Type::real;
  return node.op >= Op::floor && common != Type::unknown ? Type::integer : common;
}

void check_equality(Expression& node) {
  const Type left = node.operands[0]->type;
  const bool of_truths = (left == Type::unknown ? node.operands[1]->type : left) == Type::boolean;
  for (const Expr& operand : node.operands) {
    if (operand->type != Type::unknown) require_type(operand, of_truths ? Type::boolean : Type::real);
  }
}

Type conditional_type(Expression& node) {
  std::vector<Expr*> values;
  for (std::size_t at = 0; at < node.operands.size(); ++at) {
    if (at % 2 == 1 || at + 1 == node.operands.size()) {
      values.push_back(&node.operands[at]);
    } else {
      node.operands[at] = require_type(node.operands[at], Type::boolean);
    }
  }
  const bool of_truths =
      std::ranges::any_of(values, [](Expr* value) { return (*value)->type == Type::boolean; });
  Type common = of_truths ? Type::boolean : Type::integer;
  for (Expr* value : values) {
    *value = require_type(*value, of_truths ? Type::boolean : Type::real);
    common = wider(common, (*value)->type);
  }
  return common;
}

Expr whole_number(const Expr& expression, int least, std::string_view what, int shift = 0) {
  if (!expression) return nullptr;
  const double value = evaluate_constant(require_type(expression, Type::real)) + shift;
  if (!(value >= least && value <= INT32_MAX && value == std::floor(value))) {
    throw InputError(expression->where,
                     fmt::format("{} must be a whole number from {} to {}, but this comes to {}", what, least,
                                 INT32_MAX, value));
  }
  return make_literal(Type::integer, value, expression->where);
}

Expr amount(const Expr& expression, Clock clock) {
  if (!expression) return nullptr;
  const double value = evaluate_constant(require_type(expression, Type::real));
  if (!std::isfinite(value) || (clock == Clock::time && value < 0)) {
    throw InputError(expression->where, fmt::format("a bound must be finite{}, but this comes to {}",
                                                    clock == Clock::time ? " and not negative" : "", value));
  }
  return make_literal(Type::real, value, expression->where);
}

void check_threshold(const Expr& threshold, Op op) {
  const double value = evaluate_constant(require_type(threshold, Type::real));
  if (op == Op::probability && !(value >= 0 && value <= 1)) {
    throw InputError(threshold->where,
                     fmt::format("a probability lies between 0 and 1, but this is {}", value));
  }
  if (std::isnan(value)) throw InputError(threshold->where, "this is not a number");
}

void settle_details(Expression& node) {
  Details details = *node.details;
  if (details.clock == Clock::steps) {
    const int shift = std::exchange(details.is_strict, false) ? 1 : 0;
    details.first_step = whole_number(details.first_step, 0, "the first step", shift);
    details.last_step = whole_number(details.last_step, 0, "the last step", -shift);
  } else {
    details.first_step = amount(details.first_step, details.clock);
    details.last_step = amount(details.last_step, details.clock);
  }
  if (details.clock == Clock::time && details.is_strict && details.last_step &&
      details.last_step->value == 0) {
    throw InputError(details.last_step->where, "this range is empty");
  }
  details.reward_number = whole_number(details.reward_number, 1, "the number of a reward structure");
  if (details.first_step && details.last_step && details.first_step->value > details.last_step->value) {
    throw InputError(details.first_step->where,
                     details.clock == Clock::steps ? "this range of steps is empty" : "this range is empty");
  }
  if (details.threshold) check_threshold(details.threshold, node.op);
  node.details = std::make_shared<const Details>(std::move(details));
}

Type filter_type(Expression& node) {
  const std::string& name = node.name;
  Expr& values = node.operands[0];
  node.operands[1] = require_type(node.operands[1], Type::boolean);
  if (name == "first" || name == "state" || name.starts_with("print")) return values->type;
  if (name == "count" || name == "forall" || name == "exists") {
    values = require_type(values, Type::boolean);
    return name == "count" ? Type::integer : Type::boolean;
  }
  require_type(values, Type::real);
  if (name.starts_with("arg")) return Type::boolean;
  return name == "avg" ? Type::real : values->type;
}

Type type_of(Expression& node) {
  if (node.op <= Op::round) return arithmetic_type(node);
  if (node.op == Op::conditional) return conditional_type(node);
  if (node.op == Op::filter) return filter_type(node);
  if (node.op == Op::cumulative || node.op == Op::instantaneous) return Type::path;
  if (node.op == Op::long_run) {
    for (Expr& operand : node.operands) operand = require_type(operand, Type::boolean);
    return Type::path;
  }
  if (node.op <= Op::not_equal) {
    check_equality(node);
    return Type::boolean;
  }
  if (node.op <= Op::greater_equal) {
    common_type(node, Type::real);
    return Type::boolean;
  }
  const Type common = common_type(node, Type::path);
  if (is_temporal(node.op)) return Type::path;
  if (!needs_checker(node.op)) return common;
  return node.details && !node.details->threshold ? Type::real : Type::boolean;
}

/// A variable of an output, or a choice between such, has whichever type its use needs.
Expr as_boolean(const Expr& expression) {
  if (expression->op != Op::variable && expression->op != Op::conditional) {
    wrong_type(*expression, Type::boolean);
  }
  Expression copy =
      with_parts(*expression, [](const Expr& part) { return require_type(part, Type::boolean); });
  copy.type = Type::boolean;
  return make_expression(std::move(copy));
}

}  // namespace

Expr with_type(Expression node) {
  if (node.details) settle_details(node);
  node.type = type_of(node);
  return make_expression(std::move(node));
}

Expr require_type(const Expr& expression, Type wanted) {
  const Type type = expression->type;
  const bool wants_truth = wanted == Type::boolean || wanted == Type::path;
  if (type == Type::unknown) return wants_truth ? as_boolean(expression) : expression;
  const bool widens = type == (wants_truth ? Type::boolean : Type::integer);
  if (type != wanted && !widens) wrong_type(*expression, wanted);
  return expression;
}

Expr as_constant(const Expr& expression, Type type) {
  Expr typed = require_type(expression, type);
  if (typed->type == Type::real && !typed->depends_on_state &&
      (typed->depends_on_parameters || typed->size <= largest_exact_constant)) {
    return typed;
  }
  return make_literal(type, evaluate_constant(typed), typed->where);
}

}  // namespace assay::language
