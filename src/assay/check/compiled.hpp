#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/check/formula/automaton.hpp"
#include "assay/check/query.hpp"

namespace assay {

/// One P, R, E or A operator, ready for any model.
struct Compiled {
  enum class Kind { probability, reward_until, cumulative, instantaneous };

  Expr node;  ///< Resolved.
  Kind kind = Kind::probability;
  Direction direction = Direction::maximum;
  std::optional<Threshold> threshold;
  /// For `C` and `I` it has no atoms and is never decided, and its horizon is their bound.
  PathFormula formula;
  RewardRules rules;
  bool has_nested_operators = false;

  std::string text;
  std::string name;
  std::vector<std::string> labels;
  std::vector<std::string> variables;

  bool is_reward() const { return kind != Kind::probability; }
  bool needs_chain() const;
  /// What the rest of a run can earn at most, if nothing is known of it.
  double most_to_earn(std::uint32_t steps_taken) const;
};

/// `node` must be resolved. E and A become thresholds on the graph where every transition is a choice.
Compiled compile_operator(const Expr& node, const RewardRules& rules, const Model* context);

/// Whether the expression has a node that `needs_checker`.
bool has_operators(const Expr& expression);

/// The number of the model's reward structure that an R operator means, or nothing if it means its rules.
std::optional<std::size_t> reward_structure(const Compiled& compiled, const Model& model);

/// An R operator's rewards in one model.
class RewardTable {
 public:
  RewardTable(const Compiled& compiled, const Model& model);

  double of_state(StateId state) const;
  /// `choice` may be the id of nothing.
  double of_choice(ChoiceId choice) const;
  /// For rewards that come from rules.
  double of_input(InputId input) const { return by_input_[input]; }

 private:
  const Model& model_;
  const Rewards* structure_ = nullptr;
  std::vector<double> by_output_;  ///< By state if the model has no outputs.
  std::vector<double> by_input_;
};

}  // namespace assay
