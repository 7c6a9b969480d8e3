#include "assay/language/constants.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/language/evaluate.hpp"
#include "assay/language/semantics/resolver.hpp"
#include "assay/language/semantics/types.hpp"
#include "assay/language/syntax/expression_parser.hpp"

namespace assay {
namespace {

using language::ExpressionParser;
using language::Token;

class NoNames : public language::Resolver {
  Expr meaning(const Expr& name) override {
    throw InputError(name->where, "expected a number, true or false");
  }
};

/// Of all ranges together.
constexpr double most_combinations = 100'000;

Expr read_value(language::Tokens& tokens) {
  return NoNames().resolve(ExpressionParser(tokens).parse(ExpressionParser::Context::model));
}

/// What follows the first colon. `room` is how many values it may have.
std::vector<Expr> read_range(language::Tokens& tokens, const Expr& first, double room) {
  Expr step = make_literal(Type::integer, 1, first->where);
  Expr last = read_value(tokens);
  if (tokens.accept(":")) step = std::exchange(last, read_value(tokens));
  const auto number = [](const Expr& value) {
    return evaluate_constant(language::require_type(value, Type::real));
  };
  const double from = number(first);
  const double by = number(step);
  // 0:0.1:0.3 ends at 0.3, although three such doubles are more.
  const double steps = std::floor((number(last) - from) / by + 1e-9);
  if (!(steps >= 0) || by == 0 || !std::isfinite(by)) {
    throw InputError(first->where, "this range is empty: write FIRST:LAST or FIRST:STEP:LAST");
  }
  if (steps + 1 > room) {
    throw InputError(first->where, fmt::format("ranges may give at most {} combinations", most_combinations));
  }
  const bool is_whole = first->type == Type::integer && step->type == Type::integer;
  std::vector<Expr> values;
  for (std::size_t at = 0; at <= static_cast<std::size_t>(steps); ++at) {
    double value = from + static_cast<double>(at) * by;
    if (!is_whole)
      value = std::abs(value) < 1e-9 * std::abs(by) && at > 0 ? 0 : *to_number(fmt::format("{:.14g}", value));
    values.push_back(make_literal(is_whole ? Type::integer : Type::real, value, first->where));
  }
  return values;
}

Constants read_constants(language::Tokens tokens, std::vector<ConstantRange>* ranges) {
  Constants constants;
  double room = most_combinations;
  while (!tokens.at(Token::Kind::end)) {
    const language::Name name = tokens.name("a constant's name, as in a=1,b=0.5");
    tokens.expect("=");
    const Expr value = read_value(tokens);
    if (!constants.emplace(name.text, value).second) {
      throw InputError(name.where, fmt::format("'{}' is given twice", name.text));
    }
    if (tokens.at(":") && ranges == nullptr) tokens.fail("only check takes a range of values");
    if (tokens.accept(":")) {
      ranges->push_back({name.text, read_range(tokens, value, room)});
      room /= static_cast<double>(ranges->back().values.size());
    }
    if (!tokens.at(Token::Kind::end)) tokens.expect(",");
  }
  return constants;
}

}  // namespace

Constants parse_constants(const std::string& text, const std::string& option) {
  return read_constants(language::Tokens({option, text}), nullptr);
}

Constants parse_constants(const std::string& text, std::vector<ConstantRange>& ranges) {
  return read_constants(language::Tokens({"--const", text}), &ranges);
}

}  // namespace assay
