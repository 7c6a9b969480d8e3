#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/error.hpp"
#include "assay/model/mdp.hpp"

namespace assay {

/// Chains such as `a|b|c` are one node, so these bound recursion on a tree without limiting its width.
inline constexpr std::uint32_t max_nesting = 500;
inline constexpr std::uint32_t max_expression_size = 10'000'000;

enum class Type : std::uint8_t {
  unknown,  ///< Not resolved yet, or a number that comes from an output.
  boolean,
  integer,
  real,
  path,  ///< It has a temporal operator that is not inside a P, R, E or A.
};

enum class Op : std::uint8_t {
  literal,    ///< `value`; a real one has its digits in `name`.
  variable,   ///< `name`. Before resolving, any identifier.
  parameter,  ///< `name`
  label,      ///< `name`
  constant,   ///< Only before resolving: a constant of a property file, declared with `type`.

  negate,
  sum,      ///< Two or more operands; `a-b` is `a+(-b)`.
  product,  ///< Two or more operands.
  divide,
  power,
  modulo,
  logarithm,
  minimum,  ///< Two or more operands.
  maximum,  ///< Two or more operands.
  floor,
  ceil,
  round,

  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,

  negation,
  conjunction,  ///< Two or more operands.
  disjunction,  ///< Two or more operands.
  implies,
  iff,
  conditional,  ///< Condition, value, condition, value and so on, and last the value otherwise.

  next,  ///< The temporal operators have `steps()`.
  eventually,
  always,
  until,
  weak_until,
  release,

  cumulative,     ///< `C`, or `C<=k` with k in `steps().last`. It has no operand and stands directly in an R.
  instantaneous,  ///< `I=k`, likewise.
  /// `R [ S ]` has this with no operand. `S [ a ]` is a `probability` of this with the operand `a`.
  long_run,

  probability,  ///< One operand, Boolean or a path formula, and `details`.
  reward,       ///< The same. `name` is that of the reward structure, if given.
  exists,       ///< `E [ path ]`
  for_all,      ///< `A [ path ]`
  /// The operands are the values and the states (`true` if not given). `name` is one of min, max, argmin,
  /// argmax, count, sum, avg, first, range, forall, exists, state, print and printall.
  filter,
};

struct Expression;
using Expr = std::shared_ptr<const Expression>;

/// What the bounds of a temporal operator, `C` or `I` count.
enum class Clock : std::uint8_t {
  steps,  ///< Resolving turns it into `time` where the model has rates.
  time,
  reward,  ///< The total of the reward structure or measurement in the node's `name`.
};

/// What stands between an operator's letter and its operand.
struct Details {
  /// Bounds on the clock; either may be null. Once resolved they are literals, and inclusive for steps.
  Expr first_step;
  Expr last_step;
  bool is_strict = false;  ///< The one bound was written with `<` or `>`.
  Clock clock = Clock::steps;
  bool names_steps = false;  ///< `F^{steps<=5}` counts steps even where the model has rates.

  bool counts_time = false;  ///< `T`, which is an R whose reward is 1 for each step or unit of time.
  std::optional<Direction> direction;  ///< As written: `Pmin`, `Pmax` or neither.
  Expr threshold;                      ///< Null for `=?`. Once resolved, it is constant.
  Op relation = Op::equal;             ///< To the threshold: from `less` to `greater_equal`.
  Expr reward_number;                  ///< `R{2}`, counted from 1; may be null. Once resolved, a literal.
};

/// An inclusive range of steps.
struct Steps {
  std::uint32_t first = 0;
  std::optional<std::uint32_t> last;

  bool is_bounded() const { return first > 0 || last.has_value(); }
};

/// A node of an expression or a property. Trees are immutable and share their parts.
struct Expression {
  Op op = Op::literal;
  Type type = Type::unknown;
  double value = 0;  ///< Truth is 1 or 0.
  std::string name;
  std::vector<Expr> operands;
  std::shared_ptr<const Details> details;
  Location where;

  // `make_expression` fills in the rest.
  bool depends_on_state = false;
  bool depends_on_parameters = false;
  std::uint16_t depth = 1;
  std::uint32_t size = 1;

  bool is_constant() const { return !depends_on_state && !depends_on_parameters; }
  /// Of a resolved temporal operator, `C` or `I`. Unbounded if it `bounds_total`.
  Steps steps() const;
  /// Whether it has a bound on time or on a reward.
  bool bounds_total() const { return details && details->clock != Clock::steps; }
};

/// Throws past the limits on nesting and size.
Expr make_expression(Expression node);
Expr make_expression(Op op, std::vector<Expr> operands, const Location& where, Type type = Type::unknown);
Expr make_literal(Type type, double value, const Location& where = {});
InputError nested_too_deeply(const Location& where);

/// A copy of `node` with `change` applied to its operands and to the expressions in its details.
Expression with_parts(const Expression& node, const std::function<Expr(const Expr&)>& change);

/// X, F, G, U, W and R.
constexpr bool is_temporal(Op op) {
  return op >= Op::next && op <= Op::release;
}
/// P and R, which also stand for S and T: the operators that have a number.
constexpr bool is_quantitative(Op op) {
  return op == Op::probability || op == Op::reward;
}
/// P, R, E, A and filters: the nodes whose values a model checker must supply.
constexpr bool needs_checker(Op op) {
  return op >= Op::probability;
}

/// For `Op::conjunction`, the terms of `a & (b & c)` in order; the tree itself if it is no such chain.
std::vector<Expr> chain_terms(const Expr& tree, Op op);

/// The first node with this operator for each distinct name, in the order of the text.
std::vector<Expr> named_nodes(const Expr& tree, Op op);
std::vector<std::string> labels_of(const Expr& tree);
std::vector<std::string> variables_of(const Expr& tree);

/// PRISM text that reads back as the same tree. Equal texts mean equal expressions.
std::string to_text(const Expr& tree);

}  // namespace assay
