#include "assay/language/syntax/declarations.hpp"

#include <fmt/format.h>

namespace assay::language {
namespace {

Type constant_type(Tokens& tokens) {
  if (tokens.take().text != "const" || tokens.accept("double")) return Type::real;
  if (tokens.accept("bool")) return Type::boolean;
  tokens.accept("int");
  return Type::integer;
}

void read_value(Declaration& declaration, Tokens& tokens, ExpressionParser::Context context) {
  tokens.expect("=");
  declaration.value = ExpressionParser(tokens).parse(context);
}

}  // namespace

bool accept_declaration(Tokens& tokens, ExpressionParser::Context context, Declarations& declarations) {
  const bool is_old_constant = (tokens.at("rate") || tokens.at("prob")) && tokens.at(Token::Kind::word, 1);
  if (tokens.at("const") || is_old_constant) {
    const Type type = constant_type(tokens);
    Declaration& constant =
        declarations.constants.emplace_back(tokens.name("a constant's name"), nullptr, type);
    if (!tokens.at(";")) read_value(constant, tokens, context);
  } else if (tokens.accept("formula")) {
    read_value(declarations.formulas.emplace_back(tokens.name("a formula's name")), tokens, context);
  } else if (tokens.accept("label")) {
    read_value(declarations.labels.emplace_back(tokens.quoted("a label's name")), tokens, context);
  } else {
    return false;
  }
  tokens.expect(";");
  return true;
}

InputError declared_twice(const Name& name) {
  return {name.where, fmt::format("'{}' is declared twice", name.text)};
}

InputError defined_by_itself(const Expression& use) {
  return {use.where, fmt::format("'{}' is defined in terms of itself", use.name)};
}

InputError has_no_value(const Expression& use) {
  return {use.where,
          fmt::format("the constant '{0}' has no value; give it one with [[--const {0}=VALUE]]", use.name)};
}

}  // namespace assay::language
