#include "assay/language/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>

namespace assay {
namespace {

void collect(const Expr& node, Op op, std::set<std::string_view>& seen, std::vector<Expr>& found) {
  if (node->op == op && seen.insert(node->name).second) found.push_back(node);
  for (const Expr& operand : node->operands) collect(operand, op, seen, found);
}

std::vector<std::string> names_of(const Expr& tree, Op op) {
  std::vector<std::string> names;
  for (const Expr& node : named_nodes(tree, op)) names.push_back(node->name);
  return names;
}

}  // namespace

Steps Expression::steps() const {
  Steps steps;
  if (bounds_total()) return steps;
  if (details && details->first_step) steps.first = static_cast<std::uint32_t>(details->first_step->value);
  if (details && details->last_step) steps.last = static_cast<std::uint32_t>(details->last_step->value);
  return steps;
}

Expr make_expression(Expression node) {
  node.depends_on_state = node.op == Op::variable || node.op == Op::label || node.op >= Op::next;
  node.depends_on_parameters = node.op == Op::parameter;
  std::uint32_t depth = 1;
  std::uint64_t size = 1;
  const auto include = [&](const Expr& part) {
    if (!part) return;
    node.depends_on_state |= part->depends_on_state;
    node.depends_on_parameters |= part->depends_on_parameters;
    depth = std::max(depth, part->depth + 1U);
    size += part->size;
  };
  for (const Expr& operand : node.operands) include(operand);
  if (const auto& details = node.details) {
    for (const Expr& part :
         {details->first_step, details->last_step, details->threshold, details->reward_number}) {
      include(part);
    }
  }
  if (depth > max_nesting) throw nested_too_deeply(node.where);
  if (size > max_expression_size) {
    throw InputError(node.where, fmt::format("with its formulas written out, this has more than {} terms",
                                             max_expression_size));
  }
  node.depth = static_cast<std::uint16_t>(depth);
  node.size = static_cast<std::uint32_t>(size);
  return std::make_shared<const Expression>(std::move(node));
}

Expr make_expression(Op op, std::vector<Expr> operands, const Location& where, Type type) {
  return make_expression({.op = op, .type = type, .operands = std::move(operands), .where = where});
}

Expr make_literal(Type type, double value, const Location& where) {
  return make_expression({.op = Op::literal, .type = type, .value = value, .where = where});
}

InputError nested_too_deeply(const Location& where) {
  return {where, fmt::format("this is nested more than {} levels deep", max_nesting)};
}

Expression with_parts(const Expression& node, const std::function<Expr(const Expr&)>& change) {
  Expression copy = node;
  if (node.details) {
    auto details = std::make_shared<Details>(*node.details);
    for (Expr* part :
         {&details->first_step, &details->last_step, &details->threshold, &details->reward_number}) {
      if (*part) *part = change(*part);
    }
    copy.details = std::move(details);
  }
  for (Expr& operand : copy.operands) operand = change(operand);
  return copy;
}

std::vector<Expr> chain_terms(const Expr& tree, Op op) {
  std::vector<Expr> terms;
  std::vector<Expr> pending{tree};
  while (!pending.empty()) {
    Expr node = std::move(pending.back());
    pending.pop_back();
    if (node->op == op) {
      pending.insert(pending.end(), node->operands.rbegin(), node->operands.rend());
    } else {
      terms.push_back(std::move(node));
    }
  }
  return terms;
}

std::vector<Expr> named_nodes(const Expr& tree, Op op) {
  std::set<std::string_view> seen;
  std::vector<Expr> found;
  collect(tree, op, seen, found);
  return found;
}

std::vector<std::string> labels_of(const Expr& tree) {
  return names_of(tree, Op::label);
}

std::vector<std::string> variables_of(const Expr& tree) {
  return names_of(tree, Op::variable);
}

}  // namespace assay
