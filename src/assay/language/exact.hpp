#pragma once

#include <boost/multiprecision/cpp_int.hpp>
#include <cstddef>
#include <optional>

#include "assay/language/expression.hpp"
#include "assay/model/model.hpp"

// Numbers as the model's text means them: 0.1+0.4 is 1/2, and 1/3 is a third. Where there is no such text
// (DOT, DRN, learned models) or the number is irrational, it is the shortest decimal that gives the double.
// This header is heavy.

namespace assay {

using Rational = boost::multiprecision::cpp_rational;

/// The shortest decimal that reads back as `value`, which must be finite.
Rational shortest_decimal(double value);

Rational exact_probability(const Model& model, std::size_t transition);
/// As `Model::sojourn`.
Rational exact_sojourn(const Model& model, StateId state);
/// `rewards` indexes `model.rewards`.
Rational exact_state_reward(const Model& model, std::size_t rewards, StateId state);
Rational exact_choice_reward(const Model& model, std::size_t rewards, ChoiceId choice);

/// Of a resolved constant expression, such as a threshold; nothing if it is not finite.
std::optional<Rational> exact_constant(const Expr& expression);

}  // namespace assay
