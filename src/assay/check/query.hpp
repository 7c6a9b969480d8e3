#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/check/reward_rules.hpp"
#include "assay/mdp/objective.hpp"
#include "assay/model/model.hpp"

namespace assay {

struct Property;
struct Compiled;

/// What an objective makes of the inputs that lead to a learned model's `unknown` sink.
enum class Untried {
  ignored,  ///< They are left out. A state that has no others loops on itself.
  lowest,   ///< What follows them gives the property its lowest possible value.
  highest,
};

struct Threshold {
  double value = 0;
  bool is_upper = false;  ///< `<` or `<=`.
  bool is_strict = false;

  bool is_met_by(double number) const {
    if (number == value) return !is_strict;
    return (number < value) == is_upper;
  }
};

/// A property whose top is one P, R, S or T operator, compiled once to serve many models. Copies are cheap,
/// and threads may share one.
class Query {
 public:
  /// Throws `InputError` if the property has another form. `rewards` serve an R operator on models that
  /// have none. `context` lends its constants and formulas, if the property is about a PRISM model.
  explicit Query(const Property& property, const RewardRules& rewards = {}, const Model* context = nullptr);

  const std::string& text() const;
  const std::string& name() const;  ///< From a property file.

  /// The extreme that decides it: the maximum for `P<=x` and `Pmax>=x`, the minimum for `P>=x`.
  Direction direction() const;
  /// `P=?` and `R=?` have no direction of their own, so they suit chains only.
  bool needs_chain() const;
  const std::optional<Threshold>& threshold() const;
  /// There must be a threshold.
  bool is_met_by(double value) const { return threshold()->is_met_by(value); }
  /// Whether one strategy can show that it holds (`Pmax>=x`) rather than that it fails (`P<=x`).
  bool is_existential() const { return threshold()->is_upper == (direction() == Direction::minimum); }

  bool is_reward() const;
  /// `S` or `R [ S ]`.
  bool is_long_run() const;
  /// The long run and bounds on time come down to no `objective`.
  bool has_objective() const;
  /// Operators inside the formula depend on the probabilities, and no single run can be judged by them.
  bool has_nested_operators() const;
  /// The number of steps that decides every run, if there is one.
  std::optional<std::uint32_t> steps_to_decide() const;
  /// Whether some finite run shows that the formula is `truth`, whatever follows.
  bool can_witness(bool truth) const;
  /// The greatest value that a run can have: 1 for a probability, and often infinite for a reward.
  double greatest_value() const;

  /// The quoted labels of the property, and the variables that it reads from outputs.
  const std::vector<std::string>& labels() const;
  const std::vector<std::string>& variables() const;
  const RewardRules& rewards() const;

  /// Labels that no output of the model shows hold nowhere. Only states that the starts can reach are kept.
  /// Throws `InputError` unless it `has_objective`.
  Objective objective(const Model& model, Untried untried = Untried::ignored) const;

  const Compiled& compiled() const { return *compiled_; }

 private:
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace assay
