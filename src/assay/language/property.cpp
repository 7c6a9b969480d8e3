#include "assay/language/property.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "assay/language/syntax/declarations.hpp"

namespace assay {
namespace {

using language::Declaration;
using language::ExpressionParser;
using language::Token;
using language::Tokens;

constexpr auto in_property = ExpressionParser::Context::property;

Property read_property(Tokens& tokens) {
  Property property;
  if (tokens.at(Token::Kind::quoted) && tokens.at(":", 1)) {
    property.name = tokens.quoted("a name").text;
    tokens.take();
  }
  const Location start = tokens.here();
  property.tree = ExpressionParser(tokens).parse(in_property);
  property.text = tokens.text_since(start);
  return property;
}

/// Skips the rest of a property that began at `start`: to a semicolon, or to a line outside its brackets.
void skip_property(Tokens& tokens, const Location& start) {
  if (tokens.here().offset == start.offset) tokens.take();
  const std::string_view text = start.source->text;
  const auto depth_of = [](std::string_view part) {
    return std::ranges::count(part, '[') + std::ranges::count(part, '(') - std::ranges::count(part, ']') -
           std::ranges::count(part, ')');
  };
  for (auto depth = depth_of(tokens.text_since(start)); !tokens.at(Token::Kind::end) && !tokens.at(";");) {
    if (depth <= 0 && text[text.find_last_not_of(" \t", tokens.here().offset - 1)] == '\n') return;
    depth += depth_of(tokens.take().text);
  }
}

/// Writes out what a property file declares, and leaves other names for the model.
class FileScope {
 public:
  void declare(Op op, const Declaration& declaration) {
    if (!entries_.emplace(Key{op, declaration.name.text}, Entry{declaration}).second) {
      throw language::declared_twice(declaration.name);
    }
  }

  Expr written_out(const Expr& tree) {
    const language::NestingGuard guard(depth_, tree->where);
    const auto found = entries_.find({tree->op, tree->name});
    if (found == entries_.end()) {
      return make_expression(with_parts(*tree, [this](const Expr& part) { return written_out(part); }));
    }
    auto& [declared, done, is_open] = found->second;
    if (done) return done;
    if (!declared.value) throw language::has_no_value(*tree);
    if (std::exchange(is_open, true)) throw language::defined_by_itself(*tree);
    Expr value;
    try {
      value = written_out(declared.value);
    } catch (const InputError&) {
      is_open = false;
      throw;
    }
    const bool is_constant = declared.type != Type::unknown;
    return done = is_constant ? make_expression(Op::constant, {value}, tree->where, declared.type) : value;
  }

 private:
  using Key = std::pair<Op, std::string>;

  struct Entry {
    Declaration declared;
    Expr done;
    bool is_open = false;
  };

  std::map<Key, Entry> entries_;
  std::size_t depth_ = 0;
};

}  // namespace

Property parse_property(const std::string& text) {
  Tokens tokens({"property", text});
  Property property = read_property(tokens);
  tokens.accept(";");
  if (!tokens.at(Token::Kind::end)) tokens.expected("the end of the property");
  if (property.name.empty()) property.text = text;
  return property;
}

std::vector<Property> read_properties(Source file, Constants& constants) {
  std::vector<Property> properties = read_each_property(std::move(file), constants);
  for (const Property& property : properties) {
    if (!property.tree) throw InputError(property.fault);
  }
  return properties;
}

Expr with_constants(const Expr& tree, const Constants& constants) {
  const auto found = tree->op == Op::variable ? constants.find(tree->name) : constants.end();
  if (found != constants.end()) return found->second;
  return make_expression(
      with_parts(*tree, [&](const Expr& part) { return with_constants(part, constants); }));
}

std::vector<Property> read_each_property(Source file, Constants& constants) {
  Tokens tokens(std::move(file));
  language::Declarations declarations;
  std::vector<Property> properties;
  while (!tokens.at(Token::Kind::end)) {
    if (tokens.accept(";") || accept_declaration(tokens, in_property, declarations)) continue;
    const Location start = tokens.here();
    Property& property = properties.emplace_back();
    try {
      property = read_property(tokens);
    } catch (const InputError& error) {
      skip_property(tokens, start);
      property = {.text = tokens.text_since(start), .fault = error.what()};
    }
    // In `"lost": P<0.1 [ F "lost" ]` the name is only a title, and "lost" stays the system's label.
    if (property.name.empty() || std::ranges::contains(labels_of(property.tree), property.name)) continue;
    declarations.labels.push_back({{property.name, start}, property.tree});
  }
  if (properties.empty()) tokens.expected("a property");

  FileScope scope;
  for (Declaration& constant : declarations.constants) {
    if (!constant.value && constants.contains(constant.name.text)) {
      constant.value = constants.extract(constant.name.text).mapped();
    }
    scope.declare(Op::variable, constant);
  }
  for (const Declaration& formula : declarations.formulas) scope.declare(Op::variable, formula);
  for (const Declaration& label : declarations.labels) scope.declare(Op::label, label);
  for (Property& property : properties) {
    try {
      if (property.tree) property.tree = scope.written_out(property.tree);
    } catch (const InputError& error) {
      property.tree = nullptr;
      property.fault = error.what();
    }
  }
  return properties;
}

}  // namespace assay
