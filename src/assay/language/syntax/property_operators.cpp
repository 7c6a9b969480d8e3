#include <algorithm>
#include <array>

#include "assay/language/syntax/expression_parser.hpp"

namespace assay::language {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr auto filter_names =
    std::to_array<std::string_view>({"min", "max", "argmin", "argmax", "count", "sum", "avg", "first",
                                     "range", "forall", "exists", "state", "print", "printall"});

bool at_any(const Tokens& tokens, Words words, std::size_t ahead = 0) {
  return std::ranges::contains(words, tokens.peek(ahead).text);
}

/// Whether the letter that comes next goes on like a P, R or S operator, and not like a variable.
bool starts_query(const Tokens& tokens) {
  return at_any(tokens, {"<", "<=", ">", ">=", "min", "max", "{", "["}, 1) ||
         (tokens.at("=", 1) && (tokens.at("?", 2) || tokens.at("[", 3)));
}

bool at_range(const Tokens& tokens, std::size_t ahead = 0) {
  return at_any(tokens, {"[", "<", "<=", ">", ">=", "="}, ahead);
}

/// The length of the operator's name that comes next, without its `min` or `max`; 0 if none does.
std::size_t operator_letters(const Tokens& tokens) {
  const std::string_view word = tokens.peek().text;
  const bool has_direction = word.ends_with("min") || word.ends_with("max");
  const std::string_view name = word.substr(0, word.size() - (has_direction ? 3 : 0));
  const bool is_reserved = name == "P" || name == "R";
  if (!is_reserved && name != "S" && name != "LRA" && name != "T") return 0;
  if (is_reserved && (has_direction || starts_query(tokens))) return name.size();
  if (!starts_query(tokens)) return 0;
  // `T<5` and `Tmax<5` may compare a variable, so only a bracket after the threshold makes an operator.
  for (std::size_t ahead = 1, depth = 0; !tokens.at(Token::Kind::end, ahead); ++ahead) {
    if (tokens.at("[", ahead)) return name.size();
    if (tokens.at("(", ahead)) ++depth;
    if (tokens.at(")", ahead) && depth-- == 0) break;
    const bool ends = at_any(tokens, {"]", "}", "&", "|", "=>", "<=>", ";", ",", "U", "W", "R"}, ahead);
    if (ends && depth == 0) break;
  }
  return 0;
}

Expr make_filter(std::string_view name, Expr values, Expr states, const Location& where) {
  return make_expression({.op = Op::filter,
                          .name = std::string(name),
                          .operands = {std::move(values), std::move(states)},
                          .where = where});
}

}  // namespace

const Spelling* ExpressionParser::temporal_ahead(Level level) const {
  const Spelling* spelling = find_spelling(temporal_operators, tokens_.peek().text);
  return spelling != nullptr && spelling->level == level ? spelling : nullptr;
}

Expr ExpressionParser::temporal(std::vector<Expr> operands) {
  Expression node{.operands = std::move(operands), .where = tokens_.here()};
  const NestingGuard guard(depth_, node.where);
  node.op = find_spelling(temporal_operators, tokens_.take().text)->op;
  bounds(node);
  if (node.op == Op::next && node.details)
    throw InputError(node.where, "X takes no bound; F=k looks k steps on");
  // `F a U b` is `(F a) U b`, and `a U b U c` is `a U (b U c)`.
  node.operands.push_back(node.operands.empty() ? conditional(Context::path) : parse(Context::path));
  return make_expression(std::move(node));
}

void ExpressionParser::bounds(Expression& node) {
  Details details;
  const auto reward_name = [&] {
    details.clock = Clock::reward;
    if (!tokens_.accept("{")) return;
    if (tokens_.at(Token::Kind::number)) tokens_.fail("discounts are not supported");
    node.name = tokens_.quoted("the name of a reward in double quotes").text;
    tokens_.expect("}");
  };
  const bool is_enclosed = tokens_.accept("^");
  if (is_enclosed) {
    tokens_.expect("{");
    if (!at_any(tokens_, {"rew", "time", "steps"})) tokens_.expected("rew, time or steps");
    const std::string_view clock = tokens_.take().text;
    if (clock == "rew") reward_name();
    if (clock == "time") details.clock = Clock::time;
    details.names_steps = clock == "steps";
  } else if (tokens_.at("{")) {
    reward_name();
  } else if (!at_range(tokens_)) {
    return;
  }
  range(details);
  if (tokens_.at(",")) tokens_.fail("several bounds on one operator are not supported");
  if (is_enclosed) tokens_.expect("}");
  node.details = std::make_shared<const Details>(std::move(details));
}

void ExpressionParser::range(Details& details) {
  if (!at_range(tokens_)) tokens_.expected("a bound such as <=10");
  const std::string_view sign = tokens_.take().text;
  if (sign == "[") {
    details.first_step = parse(Context::model);
    tokens_.expect(",");
    details.last_step = parse(Context::model);
    tokens_.expect("]");
    return;
  }
  const Expr bound = infix(Context::model, Level::sum);
  details.is_strict = sign == "<" || sign == ">";
  if (!sign.starts_with('<')) details.first_step = bound;
  if (!sign.starts_with('>')) details.last_step = bound;
}

void ExpressionParser::refuse_condition() const {
  std::size_t ahead = 1;
  while (at_any(tokens_, {"(", "!"}, ahead)) ++ahead;
  if (!at_any(tokens_, {"F", "G", "X"}, ahead)) return;
  tokens_.fail("conditional probabilities and rewards, as in [ F a || F b ], are not supported");
}

Expr ExpressionParser::property_operator() {
  const Location where = tokens_.here();
  if (tokens_.at(Token::Kind::quoted)) {
    return make_expression({.op = Op::label, .name = tokens_.quoted("a label").text, .where = where});
  }
  if (operator_letters(tokens_) > 0) return quantifier();
  if (at_any(tokens_,
             {"Pminmin", "Pminmax", "Pmaxmin", "Pmaxmax", "Rminmin", "Rminmax", "Rmaxmin", "Rmaxmax"})) {
    tokens_.fail("intervals of probabilities are not supported");
  }
  if (tokens_.at("=", 1) && tokens_.at("?", 2))
    tokens_.expected("P, R, S or T, with or without min or max, before '=?'");
  if (tokens_.at("quantile") && tokens_.at("(", 1)) tokens_.fail("quantiles are not supported");
  if (temporal_ahead(Level::eventually) != nullptr) {
    tokens_.fail("a path formula needs an operator round it, as in Pmax=? [ F \"lost\" ]");
  }
  if (tokens_.at("multi") && tokens_.at("(", 1)) tokens_.fail("multi-objective properties are not supported");
  if ((tokens_.at("<") && tokens_.at("<", 1)) || (tokens_.at("[") && tokens_.at("[", 1))) {
    tokens_.fail("the strategy operators << >> and [[ ]] are not supported; use Pmin or Pmax");
  }
  if (tokens_.at("filter") && tokens_.at("(", 1)) return filter();
  if (!at_any(tokens_, {"E", "A"}) || !tokens_.at("[", 1)) return nullptr;
  const Op op = tokens_.take().text == "E" ? Op::exists : Op::for_all;
  tokens_.expect("[");
  Expr path = parse(Context::path);
  tokens_.expect("]");
  return make_expression(op, {std::move(path)}, where);
}

Expr ExpressionParser::quantifier() {
  Expression node{.where = tokens_.here()};
  const NestingGuard guard(depth_, node.where);
  const std::size_t letters = operator_letters(tokens_);
  const std::string_view word = tokens_.take().text;
  const char letter = word.front();
  node.op = letter == 'R' || letter == 'T' ? Op::reward : Op::probability;
  auto details = std::make_shared<Details>();
  details->counts_time = letter == 'T';
  if (letter == 'R' && tokens_.accept("{")) {
    if (tokens_.at(Token::Kind::quoted)) {
      node.name = tokens_.quoted("a name").text;
    } else {
      details->reward_number = parse(Context::model);
    }
    tokens_.expect("}");
  }
  query(*details, word.substr(letters));
  node.details = std::move(details);
  tokens_.expect("[");
  const bool is_share = letter == 'S' || letter == 'L';
  node.operands = {letter == 'R' ? reward_operand() : is_share ? long_run_operand() : parse(Context::path)};
  Expr whole = make_expression(std::move(node));
  if (tokens_.at("{")) whole = braced_filter(std::move(whole));
  tokens_.expect("]");
  return whole;
}

void ExpressionParser::query(Details& details, std::string_view suffix) {
  if (suffix.empty() && at_any(tokens_, {"min", "max"})) suffix = tokens_.take().text;
  if (at_any(tokens_, {"minmin", "minmax", "maxmin", "maxmax"})) {
    tokens_.fail("intervals of probabilities are not supported");
  }
  if (!suffix.empty()) details.direction = suffix == "min" ? Direction::minimum : Direction::maximum;
  if (tokens_.at("=") && tokens_.at("?", 1)) {
    tokens_.take();
    tokens_.take();
    return;
  }
  const Spelling* relation = find_spelling(infix_operators, tokens_.peek().text);
  if (relation == nullptr || relation->level != Level::relation) {
    tokens_.expected("'=?' or a threshold with <, <=, > or >=");
  }
  tokens_.take();
  details.relation = relation->op;
  details.threshold = parse(Context::model);
}

Expr ExpressionParser::reward_operand() {
  if (at_any(tokens_, {"S", "LRA"}) && at_any(tokens_, {"]", "{"}, 1)) {
    const Location where = tokens_.here();
    tokens_.take();
    return make_expression(Op::long_run, {}, where);
  }
  if (tokens_.at("Cdiscount") ||
      (tokens_.at("C") && tokens_.at("{", 1) && tokens_.at(Token::Kind::number, 2) && tokens_.at("}", 3))) {
    tokens_.fail("discounts are not supported");
  }
  const bool is_cumulative = tokens_.at("C") && at_any(tokens_, {"]", "{", "^", "<=", "<"}, 1);
  if (!is_cumulative && !(tokens_.at("I") && tokens_.at("=", 1))) return parse(Context::path);
  Expression node{.op = is_cumulative ? Op::cumulative : Op::instantaneous, .where = tokens_.here()};
  tokens_.take();
  // Braces may also hold a filter's states.
  if (!tokens_.at("{") || at_range(tokens_, 3)) bounds(node);
  if (is_cumulative && node.details && (node.details->clock == Clock::reward || node.details->first_step)) {
    throw InputError(node.where, "C takes only an upper bound, on steps or time");
  }
  if (tokens_.at("discount")) tokens_.fail("discounts are not supported");
  return make_expression(std::move(node));
}

Expr ExpressionParser::long_run_operand() {
  const Location where = tokens_.here();
  return make_expression(Op::long_run, {parse(Context::property)}, where);
}

Expr ExpressionParser::braced_filter(Expr values) {
  const Location where = tokens_.here();
  tokens_.expect("{");
  Expr states = parse(Context::property);
  tokens_.expect("}");
  std::string_view name = "state";
  while (tokens_.accept("{")) {
    if (!at_any(tokens_, {"min", "max"})) tokens_.expected("min or max");
    const std::string_view extreme = tokens_.take().text;
    name = name == "state" || name == extreme ? extreme : "range";
    tokens_.expect("}");
  }
  if (values->details->threshold) name = "forall";
  return make_filter(name, std::move(values), std::move(states), where);
}

Expr ExpressionParser::filter() {
  const Location where = tokens_.here();
  tokens_.expect("filter");
  tokens_.expect("(");
  std::string_view name = tokens_.peek().text;
  if (name == "+") name = "sum";
  if (name == "&") name = "forall";
  if (name == "|") name = "exists";
  if (!std::ranges::contains(filter_names, name)) {
    tokens_.expected("a kind of filter, such as min, max, avg, sum, count, forall, exists or state");
  }
  tokens_.take();
  tokens_.expect(",");
  Expr values = parse(Context::property);
  Expr states = tokens_.accept(",") ? parse(Context::property) : make_literal(Type::boolean, 1, where);
  tokens_.expect(")");
  return make_filter(name, std::move(values), std::move(states), where);
}

}  // namespace assay::language
