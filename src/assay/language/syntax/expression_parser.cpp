#include "assay/language/syntax/expression_parser.hpp"

#include <charconv>
#include <cstdint>

namespace assay::language {

Expr ExpressionParser::parse(Context context) {
  Expr left = conditional(context);
  const bool goes_on = context == Context::path && temporal_ahead(Level::until) != nullptr;
  return goes_on ? temporal({std::move(left)}) : left;
}

Expr ExpressionParser::conditional(Context context) {
  const NestingGuard guard(depth_, tokens_.here());
  Expr first = infix(context, Level::implies);
  if (!tokens_.at("?")) return first;
  const Location where = tokens_.here();
  std::vector<Expr> operands{std::move(first)};
  while (tokens_.accept("?")) {
    operands.push_back(conditional(context));
    tokens_.expect(":");
    operands.push_back(infix(context, Level::implies));
  }
  return make_expression(Op::conditional, std::move(operands), where);
}

Expr ExpressionParser::infix(Context context, Level least) {
  Expr left = prefix(context);
  while (true) {
    const Spelling* spelling = find_spelling(infix_operators, tokens_.peek().text);
    if (spelling == nullptr || spelling->level < least) return left;
    left = chain(context, std::move(left), *spelling);
  }
}

Expr ExpressionParser::chain(Context context, Expr first, const Spelling& spelling) {
  const Op op = spelling.op;
  const bool is_flat = op == Op::sum || op == Op::product || op == Op::conjunction || op == Op::disjunction;
  const bool leans_right = op == Op::implies || op == Op::power;
  const Location where = tokens_.here();
  const NestingGuard guard(depth_, where);
  std::vector<Expr> operands{std::move(first)};
  const Spelling* next = nullptr;
  do {
    const Location sign = tokens_.here();
    const bool subtracts = tokens_.take().text == "-";
    if ((op == Op::equal || op == Op::conjunction || op == Op::disjunction) && tokens_.at(spelling.text)) {
      if (op == Op::disjunction && context == Context::path) refuse_condition();
      tokens_.fail("PRISM writes this operator once: =, & and |, not ==, && and ||");
    }
    Expr operand = infix(context, leans_right ? spelling.level : tighter(spelling.level));
    operands.push_back(subtracts ? make_expression(Op::negate, {operand}, sign) : operand);
    next = find_spelling(infix_operators, tokens_.peek().text);
  } while (is_flat && next != nullptr && next->op == op);
  return make_expression(op, std::move(operands), where);
}

Expr ExpressionParser::prefix(Context context) {
  if (context == Context::path && temporal_ahead(Level::eventually) != nullptr) return temporal({});
  if (!tokens_.at("!") && !tokens_.at("-")) return atom(context);
  const Location where = tokens_.here();
  const NestingGuard guard(depth_, where);
  if (tokens_.take().text == "-") return make_expression(Op::negate, {prefix(context)}, where);
  return make_expression(Op::negation, {infix(context, Level::negation)}, where);
}

Expr ExpressionParser::atom(Context context) {
  const Location where = tokens_.here();
  if (tokens_.at(Token::Kind::number)) return number();
  if (tokens_.at("true") || tokens_.at("false")) {
    return make_literal(Type::boolean, tokens_.take().text == "true" ? 1 : 0, where);
  }
  if (tokens_.accept("(")) {
    Expr inner = parse(context);
    tokens_.expect(")");
    return inner;
  }
  if (context != Context::model) {
    if (Expr special = property_operator()) return special;
  }
  // Any other word before a parenthesis is a name, as in `F<=k (a | b)`.
  const bool is_function = tokens_.at("func") || find_spelling(built_in_functions, tokens_.peek().text);
  if (is_function && tokens_.at("(", 1)) return call(context);
  if (tokens_.at("'")) throw InputError(where, "a label needs double quotes, as in \"lost\"");
  return make_expression({.op = Op::variable, .name = tokens_.name("an expression").text, .where = where});
}

Expr ExpressionParser::number() {
  const Location where = tokens_.here();
  const std::string_view digits = tokens_.take().text;
  double value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value).ec != std::errc()) {
    throw InputError(where, "this number is out of the range of a double");
  }
  const bool is_integer = digits.find_first_of(".eE") == std::string_view::npos && value <= INT32_MAX;
  if (is_integer) return make_literal(Type::integer, value, where);
  return make_expression({.type = Type::real, .value = value, .name = std::string(digits), .where = where});
}

Expr ExpressionParser::call(Context context) {
  const Location where = tokens_.here();
  const bool is_old_style = tokens_.accept("func") && tokens_.accept("(");
  const Spelling* function = find_spelling(built_in_functions, tokens_.peek().text);
  if (function == nullptr) tokens_.expected("one of min, max, floor, ceil, round, pow, mod and log");
  tokens_.take();
  tokens_.expect(is_old_style ? "," : "(");
  std::vector<Expr> arguments;
  do {
    arguments.push_back(parse(context));
  } while (tokens_.accept(","));
  tokens_.expect(")");
  return make_expression(function->op, std::move(arguments), where);
}

}  // namespace assay::language
