#include "assay/language/evaluate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/base/stopping.hpp"
#include "assay/language/compiled/machine.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

using language::Code;
using language::Machine;
using language::Register;

double shown_value(const Expression& node, std::string_view output) {
  if (needs_checker(node.op)) throw InputError(node.where, "a nested operator cannot be judged on a run");
  if (node.op == Op::variable) {
    if (const auto number = read_number(output, node.name)) {
      return node.type == Type::boolean ? static_cast<double>(*number != 0) : *number;
    }
  }
  if (shows_label(output, node.name)) return 1;
  return node.type == Type::boolean ? 0 : NAN;
}

StateSet built_in_label(const std::string& name, const Model& model) {
  StateSet states(model.mdp.state_count());
  if (name == "init") {
    for (const Start& start : model.starts) states[start.state] = true;
  } else if (name == "deadlock" && !model.input.empty()) {
    for (const StateId state : model.mdp.states()) {
      states[state] = !model.input[model.mdp.first_choice[state]].exists();
    }
  }
  return states;
}

/// An expression, and where to find each thing that it reads in a state of a model.
class StateEvaluator {
 public:
  StateEvaluator(const Expr& expression, const Model& model, const NestedValues& nested)
      : model_(model), code_(machine_.compile(expression)) {
    for (const auto& [node, place] : machine_.inputs()) {
      if (needs_checker(node->op)) {
        if (!nested) throw InputError(node->where, "a nested operator is not supported here");
        by_state_.push_back({place, nested(node)});
      } else if (node->op == Op::label) {
        bind_label(*node, place);
      } else {
        bind_variable(*node, place);
      }
    }
  }

  double operator()(StateId state) {
    poll_.after();
    for (const auto& [place, variable] : variables_)
      machine_[place] = variable.read(model_.valuations.packed(state));
    for (const auto& [place, states] : labels_) machine_[place] = static_cast<double>(states[state]);
    for (const auto& [place, values] : by_state_) machine_[place] = values[state];
    for (const auto& [place, values] : by_output_) machine_[place] = values[model_.output[state]];
    try {
      return machine_.run(code_);
    } catch (const language::EvaluationError& error) {
      throw error.in_state(describe_state(model_, state));
    }
  }

 private:
  template <class Values>
  struct Binding {
    Register place;
    Values values;
  };

  std::vector<double> shown_values(const Expression& node) const {
    std::vector<double> values;
    if (model_.output.empty()) return values;
    for (const std::string& output : model_.alphabet.outputs.names())
      values.push_back(shown_value(node, output));
    return values;
  }

  void bind_label(const Expression& node, Register place) {
    if (const auto declared = model_.labels.find(node.name); declared != model_.labels.end()) {
      labels_.push_back({place, declared->second});
    } else if (std::vector<double> shown = shown_values(node); std::ranges::contains(shown, 1.0)) {
      by_output_.push_back({place, std::move(shown)});
    } else {
      labels_.push_back({place, built_in_label(node.name, model_)});
    }
  }

  void bind_variable(const Expression& node, Register place) {
    const auto& variables = model_.valuations.variables;
    if (const auto found = std::ranges::find(variables, node.name, &Variable::name);
        found != variables.end()) {
      variables_.push_back({place, *found});
    } else if (!model_.output.empty()) {
      by_output_.push_back({place, shown_values(node)});
    } else {
      throw InputError(node.where, fmt::format("the model has no variable '{}'", node.name));
    }
  }

  const Model& model_;
  Machine machine_;
  Code code_;
  StopPoll poll_;
  std::vector<Binding<Variable>> variables_;
  std::vector<Binding<StateSet>> labels_;
  std::vector<Binding<std::vector<double>>> by_state_;
  std::vector<Binding<std::vector<double>>> by_output_;
};

}  // namespace

std::vector<double> evaluate(const Expr& expression, const Model& model, const NestedValues& nested,
                             const StateSet* only) {
  StateEvaluator value_in(expression, model, nested);
  std::vector<double> values(model.mdp.state_count());
  for (const StateId state : model.mdp.states()) {
    if (only == nullptr || (*only)[state]) values[state] = value_in(state);
  }
  return values;
}

StateSet satisfying(const Expr& expression, const Model& model) {
  StateEvaluator value_in(expression, model, {});
  StateSet states(model.mdp.state_count());
  for (const StateId state : model.mdp.states()) states[state] = std::islessgreater(value_in(state), 0);
  return states;
}

double evaluate_on_output(const Expr& expression, std::string_view output) {
  Machine machine;
  const Code code = machine.compile(expression);
  for (const auto& [node, place] : machine.inputs()) machine[place] = shown_value(*node, output);
  try {
    return machine.run(code);
  } catch (const language::EvaluationError& error) {
    throw error.in_state(fmt::format("\"{}\"", output));
  }
}

double evaluate_constant(const Expr& expression) {
  if (expression->op == Op::literal) return expression->value;
  if (expression->depends_on_state) {
    const std::vector<std::string> names = variables_of(expression);
    throw InputError(expression->where, names.empty() ? "this must be constant"
                                                      : fmt::format("'{}' is not a constant", names.front()));
  }
  Machine machine;
  return machine.run(machine.compile(expression));
}

std::string describe_state(const Model& model, StateId state) {
  if (!model.output.empty())
    return fmt::format("{} (\"{}\")", state, model.alphabet.outputs[model.output[state]]);
  if (model.valuations.variables.empty()) return std::to_string(state);
  std::string text;
  for (const Variable& variable : model.valuations.variables) {
    const std::int32_t value = variable.read(model.valuations.packed(state));
    text += fmt::format("{}{}=", text.empty() ? '(' : ',', variable.name);
    text += variable.is_boolean ? fmt::format("{}", value != 0) : std::to_string(value);
  }
  return text + ')';
}

bool comes_before(const Model& model, StateId one, StateId other) {
  for (std::size_t variable = 0; variable < model.valuations.variables.size(); ++variable) {
    const auto order = model.valuations.value(one, variable) <=> model.valuations.value(other, variable);
    if (order != 0) return order < 0;
  }
  return one < other;
}

}  // namespace assay
