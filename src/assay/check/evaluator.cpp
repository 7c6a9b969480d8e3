#include "assay/check/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/base/text.hpp"
#include "assay/check/arithmetic.hpp"
#include "assay/check/operators.hpp"
#include "assay/language/evaluate.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

/// The outermost operators, each with whether its value is tested for equality or divided with remainder.
void find_operators(const Expr& expression, bool is_brittle, std::map<Expr, bool>& found,
                    std::vector<Expr>& order) {
  const Op op = expression->op;
  if (needs_checker(op)) {
    if (!found.contains(expression)) order.push_back(expression);
    found[expression] = found[expression] || is_brittle;
    return;
  }
  for (const Expr& operand : expression->operands) {
    find_operators(operand, is_brittle || op == Op::equal || op == Op::not_equal || op == Op::modulo, found,
                   order);
  }
}

/// `1 - Pmin=? [ a ]` as `Pmax=? [ !a ]`, which keeps the digits of a tiny result. Null for anything else.
Expr as_negated_probability(const Expression& expression) {
  if (expression.op != Op::sum || expression.operands.size() != 2) return nullptr;
  const Expression& one = *expression.operands[0];
  const Expression& minus = *expression.operands[1];
  if (one.op != Op::literal || one.value != 1 || minus.op != Op::negate) return nullptr;
  Expression negated = *minus.operands[0];
  if (negated.op != Op::probability || negated.operands[0]->op == Op::long_run) return nullptr;
  Details details = *negated.details;
  details.direction = details.direction.transform(opposite);
  negated.details = std::make_shared<const Details>(std::move(details));
  const Expr path = negated.operands[0];
  negated.operands[0] = make_expression(Op::negation, {path}, path->where, path->type);
  return make_expression(std::move(negated));
}

/// The model in which a strategy picks the successor too.
Model with_transitions_as_choices(const Model& model) {
  Model graph{.starts = model.starts, .unknown = model.unknown};
  for (const StateId state : model.mdp.states()) {
    for (const ChoiceId choice : model.mdp.choices(state)) {
      for (const std::size_t transition : model.mdp.transitions(choice)) {
        graph.mdp.add_transition(model.mdp.target[transition], 1);
        graph.mdp.end_choice();
      }
    }
    graph.mdp.end_state();
  }
  return graph;
}

bool has_choices(const Model& model) {
  return !model.is_chain && model.mdp.choice_count() > model.mdp.state_count();
}

Enclosure truth_between(const Threshold& threshold, const Enclosure& number) {
  Enclosure truth;
  for (std::size_t state = 0; state < number.lower.size(); ++state) {
    const bool at_lower = threshold.is_met_by(number.lower[state]);
    const bool at_upper = threshold.is_met_by(number.upper[state]);
    truth.lower.push_back(at_lower && at_upper ? 1 : 0);
    truth.upper.push_back(at_lower || at_upper ? 1 : 0);
  }
  return truth;
}

/// Relative to each value, or to `least_size` if that is greater.
bool is_narrow(const Enclosure& values, const Focus& focus, double precision, double least_size = 0) {
  for (const StateId state : Indices<StateId>{0, values.lower.size()}) {
    const auto [lower, upper] = values[state];
    const double size = std::max(least_size, std::min(std::abs(lower), std::abs(upper)));
    if (!focus.states[state] || lower == upper) continue;
    if (std::isinf(upper - lower) || upper - lower > precision * size) return false;
  }
  return true;
}

}  // namespace

Enclosure Evaluator::evaluate(const Expr& expression, const Focus& focus) {
  return evaluate(expression, focus, Accuracy::plain);
}

Evaluator::Outcome Evaluator::evaluate(const Compiled& compiled, const Focus& focus) {
  return evaluate(compiled, focus, Accuracy::plain, true);
}

Enclosure Evaluator::evaluate(const Expr& expression, const Focus& focus, Accuracy accuracy) {
  if (expression->op == Op::filter) return filter(expression, accuracy);
  if (const Expr negation = as_negated_probability(*expression)) return evaluate(negation, focus, accuracy);
  if (!needs_checker(expression->op)) return combine(expression, focus, accuracy);
  const Compiled compiled = compile_operator(expression, settings_.rewards, &model_);
  if (compiled.threshold) return evaluate(compiled, focus, Accuracy::plain, false).truth;
  return evaluate(compiled, focus, accuracy, true).number;
}

Enclosure Evaluator::combine(const Expr& expression, const Focus& focus, Accuracy accuracy) {
  std::map<Expr, bool> is_brittle;
  std::vector<Expr> nodes;
  find_operators(expression, false, is_brittle, nodes);
  const bool has_numbers =
      std::ranges::any_of(nodes, [](const Expr& node) { return node->type != Type::boolean; });
  // Subtraction, rounding and comparison can magnify any error, so operands are narrowed until the result is.
  while (true) {
    OperatorValues operators;
    for (const Expr& node : nodes)
      operators[node] = evaluate(node, focus, is_brittle[node] ? Accuracy::exact : accuracy);
    Enclosure result = enclose_expression(expression, model_, operators, focus.states);
    const bool is_final = mode_ == Mode::cautious || accuracy == Accuracy::exact || !has_numbers;
    const double precision =
        expression->type == Type::real ? std::max(settings_.precision, default_precision) : 0;
    // A jump calls for exact arithmetic. A difference near 0 does not: its bounds say what is known.
    if (is_final || is_narrow(result, focus, precision, accuracy == Accuracy::fine ? 1 : 0)) return result;
    accuracy = accuracy == Accuracy::plain ? Accuracy::fine : Accuracy::exact;
  }
}

Labelling Evaluator::label(const PathFormula& formula) {
  const std::size_t size = model_.mdp.state_count();
  Labelling labelling;
  for (const Expr& atom : formula.atoms) {
    if (!has_operators(atom)) {
      labelling.atoms.push_back(satisfying(atom, model_));
      continue;
    }
    const Enclosure truth = evaluate(atom, {StateSet(size, true)});
    labelling.atoms.emplace_back(truth.lower.begin(), truth.lower.end());
    labelling.in_doubt.resize(size);
    for (const StateId state : model_.mdp.states()) {
      if (truth.lower[state] != truth.upper[state]) labelling.in_doubt[state] = true;
    }
  }
  return labelling;
}

Evaluator::Outcome Evaluator::evaluate(const Compiled& compiled, const Focus& focus, Accuracy accuracy,
                                       bool needs_number) {
  const Expression& node = *compiled.node;
  if (compiled.needs_chain() && has_choices(model_)) {
    throw InputError(node.where, fmt::format("this value depends on the inputs: ask for {0}min=? or {0}max=?",
                                             to_text(compiled.node).front()));
  }
  const bool is_quantifier = node.op == Op::exists || node.op == Op::for_all;
  const Model graph = is_quantifier ? with_transitions_as_choices(model_) : Model();
  Application application{compiled, is_quantifier ? graph : model_, label(compiled.formula)};

  const std::optional<Threshold>& threshold = compiled.threshold;
  double precision =
      accuracy == Accuracy::plain ? settings_.precision : std::min(settings_.precision, fine_precision);
  const bool is_signed = has_negative_rewards(application);
  if (!needs_number && !is_signed &&
      (threshold->value == 0 || (threshold->value == 1 && !compiled.is_reward()))) {
    precision = qualitative;
  }
  Outcome outcome;
  if (mode_ == Mode::cautious) {
    application.untried = Untried::lowest;
    outcome.number.lower = operator_bounds(application, focus, settings_.precision).lower;
    if (is_signed) std::ranges::fill(outcome.number.lower, -infinity);
    application.untried = Untried::highest;
    outcome.number.upper = operator_bounds(application, focus, settings_.precision).upper;
    if (threshold) outcome.truth = truth_between(*threshold, outcome.number);
    return outcome;
  }
  outcome.number = operator_bounds(application, focus, precision);
  // Only fractions can tell whether a cycle's gains and losses cancel.
  const bool is_unbounded = is_signed && compiled.kind == Compiled::Kind::reward_until &&
                            !is_narrow(outcome.number, focus, 1, greatest_value);
  if (is_unbounded || (accuracy == Accuracy::exact && !is_narrow(outcome.number, focus, 0))) {
    const std::vector<ExactValue> exact = exact_values(application, focus);
    auto value = exact.begin();
    for (const Start& start : starts_of(model_, focus)) {
      outcome.number.lower[start.state] = outcome.number.upper[start.state] = value++->nearest;
    }
  }
  if (threshold) {
    const StateSet meets = meets_threshold(application, focus, outcome.number);
    outcome.truth = {{meets.begin(), meets.end()}, {meets.begin(), meets.end()}};
  }
  return outcome;
}

Application apply_operator(const Compiled& compiled, const Model& model, Untried untried) {
  const auto mode = untried == Untried::ignored || !model.unknown.exists() ? Evaluator::Mode::tried
                                                                           : Evaluator::Mode::cautious;
  const CheckSettings settings{.rewards =
                                   compiled.has_nested_operators &&
                                           !(compiled.node->details && compiled.node->details->counts_time)
                                       ? compiled.rules
                                       : RewardRules()};
  return {compiled, model, Evaluator(model, settings, mode).label(compiled.formula), untried};
}

double plainest(Bounds bounds) {
  if (bounds.lower < 0 && bounds.upper > 0) return 0;
  const double middle = bounds.middle();
  if (!std::isfinite(middle)) return std::isfinite(bounds.lower) ? bounds.lower : bounds.upper;
  for (int digits = 0; digits < std::numeric_limits<double>::digits10; ++digits) {
    const double rounded = to_number(fmt::format("{:.{}e}", middle, digits)).value_or(middle);
    if (bounds.lower <= rounded && rounded <= bounds.upper) return rounded;
  }
  return middle;
}

}  // namespace assay
