#include <fmt/format.h>

#include <cmath>

#include "assay/language/expression.hpp"
#include "assay/language/syntax/spelling.hpp"

namespace assay {
namespace {

using language::built_in_functions;
using language::find_spelling;
using language::infix_operators;
using language::Level;
using language::temporal_operators;

std::string literal_text(const Expression& node) {
  if (node.type == Type::boolean) return node.value != 0 ? "true" : "false";
  if (node.type == Type::integer) return std::to_string(static_cast<std::int64_t>(node.value));
  if (!node.name.empty()) return node.name;
  if (std::isnan(node.value)) return "(0/0)";
  if (std::isinf(node.value)) return node.value > 0 ? "(1/0)" : "(-1/0)";
  const std::string digits = fmt::format("{}", node.value);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

Level level_of(const Expression& node) {
  if (node.op == Op::conditional) return Level::conditional;
  if (node.op == Op::negation) return Level::negation;
  if (find_spelling(built_in_functions, node.op) != nullptr) return Level::atom;
  if (const auto* infix = find_spelling(infix_operators, node.op)) return infix->level;
  if (const auto* temporal = find_spelling(temporal_operators, node.op)) return temporal->level;
  return Level::atom;
}

class Printer {
 public:
  std::string text;

  /// In parentheses if it binds more loosely than `least`.
  void print(const Expr& node, Level least = Level::until) {
    if (node->op == Op::constant) return print(node->operands[0], least);
    const bool enclosed = level_of(*node) < least;
    if (enclosed) text += '(';
    bare(*node);
    if (enclosed) text += ')';
  }

 private:
  void bare(const Expression& node) {
    switch (node.op) {
      case Op::literal:
        text += literal_text(node);
        return;
      case Op::variable:
      case Op::parameter:
        text += node.name;
        return;
      case Op::label:
        return quoted(node.name);
      case Op::negate:
      case Op::negation:
        text += node.op == Op::negate ? '-' : '!';
        return print(node.operands[0], Level::atom);
      case Op::conditional:
        return conditional(node);
      case Op::cumulative:
        text += 'C';
        return steps(node);
      case Op::instantaneous:
        text += "I=";
        return print(node.details->last_step, Level::atom);
      case Op::long_run:
        if (!node.operands.empty()) return print(node.operands[0]);
        text += 'S';
        return;
      case Op::filter:
        return call("filter(" + node.name + ", ", node);
      default:
        if (needs_checker(node.op)) return quantifier(node);
        if (is_temporal(node.op)) return temporal(node);
        const auto* function = find_spelling(built_in_functions, node.op);
        return function != nullptr ? call(std::string(function->text) + '(', node) : infix(node);
    }
  }

  void quoted(const std::string& name) {
    text += '"';
    for (const char letter : name) {
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter;
    }
    text += '"';
  }

  void call(const std::string& opening, const Expression& node) {
    text += opening;
    for (const Expr& operand : node.operands) {
      if (&operand != node.operands.data()) text += ", ";
      print(operand);
    }
    text += ')';
  }

  void infix(const Expression& node) {
    const auto& spelling = *find_spelling(infix_operators, node.op);
    const std::string_view space = spelling.level < Level::negation ? " " : "";
    const Level inner = tighter(spelling.level);
    print(node.operands[0], inner);
    for (std::size_t at = 1; at < node.operands.size(); ++at) {
      const Expr& operand = node.operands[at];
      const bool subtracted = node.op == Op::sum && operand->op == Op::negate;
      text.append(space).append(subtracted ? "-" : spelling.text).append(space);
      print(subtracted ? operand->operands[0] : operand, inner);
    }
  }

  void conditional(const Expression& node) {
    for (std::size_t at = 0; at < node.operands.size(); ++at) {
      if (at > 0) text += at % 2 == 1 ? " ? " : " : ";
      print(node.operands[at], Level::implies);
    }
  }

  void steps(const Expression& node) {
    if (!node.details) return;
    const Expr& first = node.details->first_step;
    const Expr& last = node.details->last_step;
    const Clock clock = node.details->clock;
    const bool is_enclosed = clock != Clock::steps || node.details->names_steps;
    if (is_enclosed) text += clock == Clock::steps ? "^{steps" : clock == Clock::time ? "^{time" : "^{rew";
    braced_name(node);
    if (first && last) {
      text += '[' + to_text(first) + ',' + to_text(last) + ']';
    } else {
      text += first ? '>' : '<';
      if (!node.details->is_strict) text += '=';
      print(first ? first : last, Level::atom);
    }
    if (is_enclosed) text += '}';
  }

  void braced_name(const Expression& node) {
    if (node.name.empty()) return;
    text += '{';
    quoted(node.name);
    text += '}';
  }

  void temporal(const Expression& node) {
    if (node.operands.size() == 2) {
      print(node.operands[0], Level::conditional);
      text += ' ';
    }
    text += find_spelling(temporal_operators, node.op)->text;
    steps(node);
    text += ' ';
    const std::size_t start = text.size();
    print(node.operands.back(), Level::conditional);
    // A leading minus would be read as part of the bound.
    if (text[start] == '-') text.insert(start, "(") += ')';
  }

  void quantifier(const Expression& node) {
    if (node.op == Op::probability && node.operands[0]->op == Op::long_run) {
      text += 'S';
    } else if (node.details && node.details->counts_time) {
      text += 'T';
    } else {
      text += "PREA"[static_cast<int>(node.op) - static_cast<int>(Op::probability)];
    }
    if (node.details) query(node, *node.details);
    text += " [ ";
    print(node.operands[0]);
    text += " ]";
  }

  void query(const Expression& node, const Details& details) {
    if (details.reward_number) text += '{' + to_text(details.reward_number) + '}';
    braced_name(node);
    if (details.direction) text += details.direction == Direction::minimum ? "min" : "max";
    if (!details.threshold) {
      text += "=?";
      return;
    }
    text += find_spelling(infix_operators, details.relation)->text;
    print(details.threshold, Level::sum);
  }
};

}  // namespace

std::string to_text(const Expr& tree) {
  Printer printer;
  printer.print(tree);
  return std::move(printer.text);
}

}  // namespace assay
