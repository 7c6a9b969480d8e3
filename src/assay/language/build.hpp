#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "assay/base/error.hpp"
#include "assay/language/constants.hpp"
#include "assay/language/functions.hpp"
#include "assay/model/model.hpp"

namespace assay {

struct BuildLimits {
  std::size_t states = 50'000'000;
  std::size_t transitions = 250'000'000;
};

/// The reachable states of a model in PRISM's language. A choice's transitions have distinct targets, in
/// ascending order, and positive probabilities.
///
/// An input is named after its action, or `module.3` for a module's third command if it has none. Choices of
/// one state that share a name become `send#1`, `send#2`. A chain has the one input `tick`, and so has a
/// state with rates.
Model build_model(Source file, const Constants& constants, const BuildLimits& limits = {});

/// The names of the model's constants and formulas.
std::vector<std::string> defined_names(Source file);

/// The model without its states: enough to resolve a property, and so to refuse a typo at once.
Model outline_model(Source file, const Constants& constants);

/// The model to play as a system: `truth` gives the values of its parameters, if it has any.
Model build_simulated_model(Source file, const Constants& constants, const Constants& truth);

struct RewardFunctions {
  std::vector<FunctionId> of_state;   ///< Empty if all are zero.
  std::vector<FunctionId> of_choice;  ///< Empty if all are zero.
  /// A chain has a state whose commands earn different amounts, so its choice has their mean.
  bool is_averaged = false;
};

/// A graph whose probabilities and rewards are functions of the doubles that were left undefined.
struct ParametricModel {
  /// Where a number depends on parameters, this holds a positive stand-in: rows are uniform, rewards are 1.
  Model model;
  std::vector<std::string> parameters;  ///< Those that are used, in the order of their declarations.
  Functions functions;
  std::vector<FunctionId> probability;  ///< By transition.
  /// In continuous time, by transition: `probability` times its state's `exit_rate`, where that is not 0.
  std::vector<FunctionId> rate;
  std::vector<FunctionId> exit_rate;     ///< By state, as in `Model`.
  std::vector<RewardFunctions> rewards;  ///< In the order of `model.rewards`.
  /// The probabilities of commands' branches that are not constant. Each command's are rates or sum to 1
  /// everywhere, so a point is valid just where none of these is negative.
  std::vector<FunctionId> branches;
};

ParametricModel build_parametric_model(Source file, const Constants& constants);

/// The model at a valid point, with the same states and choices. Transitions of probability 0 are left out.
Model instantiate(const ParametricModel& parametric, std::span<const double> point);

}  // namespace assay
