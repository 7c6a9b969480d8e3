#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "assay/language/expression.hpp"
#include "assay/model/model.hpp"

// These take resolved expressions that are not path formulas. Truth is 1 or 0.
//
// In an output that lacks a variable, every comparison with it is false (`x!=3` too, while `!(x=3)` is true),
// arithmetic on it gives NaN, and as a Boolean it is true only if the output has it as a proposition.
// The labels "init" and "deadlock" have PRISM's meaning unless the model defines or shows them.

namespace assay {

/// Gives the value in each state of a node that `needs_checker`.
using NestedValues = std::function<std::vector<double>(const Expr&)>;

/// The value in each state. With `only`, other states get 0 and cannot cause errors.
std::vector<double> evaluate(const Expr& expression, const Model& model, const NestedValues& nested = {},
                             const StateSet* only = nullptr);

/// The states where a Boolean expression without nested operators holds.
StateSet satisfying(const Expr& expression, const Model& model);

/// The value in one output. It compiles the expression, so keep the result for each output.
double evaluate_on_output(const Expr& expression, std::string_view output);

/// Throws unless the expression `is_constant`.
double evaluate_constant(const Expr& expression);

/// `(s=2,done=false)`, or the state's output or number, for messages.
std::string describe_state(const Model& model, StateId state);

/// Whether `one` comes before `other` in PRISM's order, by the values of variables, as `filter(first` needs.
bool comes_before(const Model& model, StateId one, StateId other);

}  // namespace assay
