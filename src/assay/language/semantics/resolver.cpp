#include "assay/language/semantics/resolver.hpp"

#include "assay/language/semantics/types.hpp"
#include "assay/language/syntax/tokens.hpp"

namespace assay::language {
namespace {

/// Errors about a use of a name should point at that use, not at the declaration.
Expr placed_at(const Expr& meaning, const Location& where) {
  Expression copy = *meaning;
  copy.where = where;
  return std::make_shared<const Expression>(std::move(copy));
}

}  // namespace

Expr Resolver::resolve(const Expr& tree) {
  if (tree->op == Op::literal || tree->op == Op::parameter) return tree;
  const NestingGuard guard(depth_, tree->where);
  if (tree->op == Op::variable || tree->op == Op::label) return placed_at(meaning(tree), tree->where);
  if (tree->op == Op::constant) return as_constant(resolve(tree->operands[0]), tree->type);
  Expression node = with_parts(*tree, [this](const Expr& part) { return resolve(part); });
  node.op = renamed_function(node.op);
  if (node.details && !node.details->names_steps) {
    Details details = *node.details;
    details.clock = clock_for(details.clock);
    node.details = std::make_shared<const Details>(std::move(details));
  }
  return with_type(std::move(node));
}

Expr Resolver::resolve(const Expr& tree, Type wanted) {
  return require_type(resolve(tree), wanted);
}

}  // namespace assay::language
