#pragma once

#include "assay/language/expression.hpp"
#include "assay/language/syntax/spelling.hpp"
#include "assay/language/syntax/tokens.hpp"

namespace assay::language {

/// Reads expressions and properties by precedence climbing.
class ExpressionParser {
 public:
  /// What may appear, each allowing more than the last.
  enum class Context {
    model,
    property,  ///< Labels, filters and the P, R, E and A operators.
    path,      ///< Temporal operators.
  };

  explicit ExpressionParser(Tokens& tokens) : tokens_(tokens) {}

  /// As much as forms one expression.
  Expr parse(Context context);

 private:
  Expr conditional(Context context);
  Expr infix(Context context, Level least);
  Expr chain(Context context, Expr first, const Spelling& spelling);
  Expr prefix(Context context);
  Expr atom(Context context);
  Expr number();
  Expr call(Context context);

  // The rest is in property_operators.cpp.
  const Spelling* temporal_ahead(Level level) const;
  Expr temporal(std::vector<Expr> operands);
  /// Gives `node` its bounds, if any come next.
  void bounds(Expression& node);
  void range(Details& details);
  /// Null if none comes next.
  Expr property_operator();
  Expr quantifier();
  void query(Details& details, std::string_view suffix);
  Expr reward_operand();
  Expr long_run_operand();
  void refuse_condition() const;
  Expr braced_filter(Expr values);
  Expr filter();

  Tokens& tokens_;
  std::size_t depth_ = 0;
};

}  // namespace assay::language
