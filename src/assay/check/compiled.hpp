#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "assay/check/formula/automaton.hpp"
#include "assay/check/query.hpp"

namespace assay {

/// A bound on time or on the total of a reward, as in `F{"ms"}<=200`. It says when the goal of a lone
/// temporal operator counts, or when `C` and `I` end.
struct TotalBound {
  std::string name;      ///< Of the reward structure or measurement; `time` for time.
  bool is_time = false;  ///< The model's own clock, and no reward.
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  bool is_strict = false;

  bool is_reached_by(double total) const { return is_strict ? total > least : total >= least; }
  bool is_passed_by(double total) const { return is_strict ? total >= most : total > most; }
};

/// One P, R, S, T, E or A operator, ready for any model.
struct Compiled {
  enum class Kind { probability, long_run_share, reward_until, cumulative, instantaneous, long_run_mean };

  Expr node;  ///< Resolved.
  Kind kind = Kind::probability;
  Direction direction = Direction::maximum;
  std::optional<Threshold> threshold;
  /// For `C` and `I` it has no atoms and is never decided, and its horizon is their bound on steps.
  /// The long run is never decided either; a share has its condition as the only atom.
  PathFormula formula;
  /// `formula` leaves it out: it is then a plain `until` with no bound, or that of `C` or `I` with no
  /// horizon.
  std::optional<TotalBound> total_bound;
  RewardRules rules;  ///< Of an R or T, or else of `total_bound`.
  bool has_nested_operators = false;

  std::string text;
  std::string name;
  std::vector<std::string> labels;
  std::vector<std::string> variables;

  bool is_reward() const { return kind >= Kind::reward_until; }
  bool is_long_run() const { return kind == Kind::long_run_share || kind == Kind::long_run_mean; }
  bool has_objective() const { return !is_long_run() && !has_time_bound(); }
  bool has_time_bound() const { return total_bound && total_bound->is_time; }
  bool has_reward_bound() const { return total_bound && !total_bound->is_time; }
  bool needs_chain() const;
  /// What the rest of a run can earn at most, if nothing is known of it.
  double most_to_earn(std::uint32_t steps_taken) const;
};

/// `node` must be resolved. E and A become thresholds on the graph where every transition is a choice.
Compiled compile_operator(const Expr& node, const RewardRules& rules, const Model* context);

/// Whether the expression has a node that `needs_checker`.
bool has_operators(const Expr& expression);

/// The number of the model's reward structure that an R operator or a reward bound means, or nothing if it
/// means its rules.
std::optional<std::size_t> reward_structure(const Compiled& compiled, const Model& model);

/// The rewards of an R or T operator, or of a reward bound, in one model.
class RewardTable {
 public:
  RewardTable(const Compiled& compiled, const Model& model);

  double of_state(StateId state) const;
  /// `choice` may be the id of nothing.
  double of_choice(ChoiceId choice) const;
  /// For rewards that come from rules.
  double of_input(InputId input) const { return by_input_[input]; }
  bool has_negative() const;
  /// What one visit to the state earns on average, if it ends with that choice.
  double of_visit(StateId state, ChoiceId choice) const {
    return of_state(state) * model_.sojourn(state) + of_choice(choice);
  }

 private:
  const Model& model_;
  const Rewards* structure_ = nullptr;
  std::vector<double> by_output_;  ///< By state if the model has no outputs.
  std::vector<double> by_input_;
};

}  // namespace assay
