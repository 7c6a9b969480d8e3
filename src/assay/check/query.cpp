#include "assay/check/query.hpp"

#include <algorithm>
#include <cmath>

#include "assay/check/evaluator.hpp"
#include "assay/language/property.hpp"

namespace assay {

Query::Query(const Property& property, const RewardRules& rewards, const Model* context) {
  const Expr tree = context != nullptr ? resolve(property.tree, *context) : resolve(property.tree);
  if (!is_quantitative(tree->op)) {
    throw InputError(tree->where,
                     "here a property must be one P, R, S or T operator, such as P<=0.05 [ F \"lost\" ]");
  }
  Compiled compiled = compile_operator(tree, rewards, context);
  compiled.text = property.text;
  compiled.name = property.name;
  const Expr on_outputs = context != nullptr ? resolve_for_outputs(tree, *context) : tree;
  compiled.labels = labels_of(on_outputs);
  compiled.variables = variables_of(on_outputs);
  compiled_ = std::make_shared<const Compiled>(std::move(compiled));
}

const std::string& Query::text() const {
  return compiled_->text;
}
const std::string& Query::name() const {
  return compiled_->name;
}
Direction Query::direction() const {
  return compiled_->direction;
}
bool Query::needs_chain() const {
  return compiled_->needs_chain();
}
const std::optional<Threshold>& Query::threshold() const {
  return compiled_->threshold;
}
bool Query::is_reward() const {
  return compiled_->is_reward();
}
bool Query::is_long_run() const {
  return compiled_->is_long_run();
}
bool Query::has_objective() const {
  return compiled_->has_objective();
}
bool Query::has_nested_operators() const {
  return compiled_->has_nested_operators;
}
const std::vector<std::string>& Query::labels() const {
  return compiled_->labels;
}
const std::vector<std::string>& Query::variables() const {
  return compiled_->variables;
}
const RewardRules& Query::rewards() const {
  return compiled_->rules;
}

std::optional<std::uint32_t> Query::steps_to_decide() const {
  return assay::steps_to_decide(compiled_->formula.automaton);
}

bool Query::can_witness(bool truth) const {
  if (has_nested_operators()) return false;
  const PathFormula& formula = compiled_->formula;
  if (formula.automaton.horizon) return true;
  if (compiled_->total_bound && std::isfinite(compiled_->total_bound->most)) return true;
  if (formula.until && !formula.until->steps.last && truth == formula.until->negated) {
    // Nothing finite rules out `F goal`, although its automaton has a state for that.
    const Expr& stay = formula.atoms.front();
    return stay->op != Op::literal || stay->value == 0;
  }
  return std::ranges::contains(formula.automaton.states,
                               truth ? Automaton::Outlook::holds : Automaton::Outlook::fails,
                               &Automaton::State::outlook);
}

double Query::greatest_value() const {
  return is_reward() ? compiled_->most_to_earn(0) : 1;
}

Objective Query::objective(const Model& model, Untried untried) const {
  return make_objective(apply_operator(*compiled_, model, untried), model.starts);
}

}  // namespace assay
