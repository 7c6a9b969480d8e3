#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "assay/mdp/graph.hpp"
#include "assay/mdp/solve.hpp"

namespace assay {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
/// Smaller positive values are only known to lie between 0 and this. It keeps clear of underflow.
inline constexpr double least_value = 1e-290;
/// A greater finite value is only known to lie between this and infinity.
inline constexpr double greatest_value = 1e306;
/// With this precision, a solver only finds out which values are 0, and which are 1 or infinite.
inline constexpr double qualitative = infinity;

/// What the solvers take: the numbers of an `Objective`, on a graph that is only borrowed. The choices of
/// settled states are ignored, so the graph may be a model's own.
struct Problem {
  const Mdp* mdp = nullptr;
  Direction direction = Direction::maximum;
  StateSet settled;
  std::vector<double> payoff;  ///< By state.
  std::vector<double> reward;  ///< By choice; empty for a probability.
  std::optional<std::uint32_t> horizon;
  /// What a path that never settles gets on top of its rewards: 0, or the `ceiling`.
  double endless = 0;
  /// If there are any, only their values are wanted, and the others may be wrong.
  std::vector<Start> origins;

  double ceiling() const { return reward.empty() ? 1 : infinity; }
  double reward_of(ChoiceId choice) const { return reward.empty() ? 0 : reward[choice]; }
  bool is_signed() const;
};

/// The problem whose values are the property's, so complemented if the objective says so.
Problem property_problem(const Objective& objective);

/// Turns a probability into that of the opposite event. Solving for it keeps a tiny one's digits.
void negate(Problem& problem);

enum class Wanted { values, choices_too };

Solution solve(const Problem& problem, double precision, Wanted wanted);
Solution solve_bounded(const Problem& problem, Wanted wanted);
Solution solve_unbounded(const Problem& problem, double precision, Wanted wanted);
/// Without a horizon, where some rewards are negative. The bounds are infinite where cycles whose gains and
/// losses cancel stand in the way.
Solution solve_signed(const Problem& problem, double precision);

/// Gives a best choice to each state of an unbounded solution that has none: those with exact values, and
/// those inside end components, where `stays` are the choices that keep to the component.
void complete_choices(const Problem& problem, ChoiceSet stays, Solution& solution);

constexpr bool is_better(Direction direction, const auto& one, const auto& other) {
  return direction == Direction::maximum ? one > other : one < other;
}

/// Bounds the relative error of a weighted mean of `terms` numbers that are not negative, whose weights were
/// rounded too.
constexpr double rounding_error(std::size_t terms) {
  return static_cast<double>(terms + 4) * std::numeric_limits<double>::epsilon();
}

/// The rounding error of the longest row.
double rounding_error(const Mdp& mdp);

/// The mean of the bounds at `starts`. It is exact if they are all one number.
Bounds mean_over(const std::vector<Start>& starts, const std::vector<double>& lower,
                 const std::vector<double>& upper);

/// The policy, with the states from which it can never reach `goal` redirected towards those that can.
void redirect_towards(const Mdp& mdp, StateSet goal, std::vector<ChoiceId>& policy);

/// Gathers the bounds on a reward plus a weighted mean, with outward rounding.
class MeanBounds {
 public:
  void add(double weight, double lower, double upper) {
    ++terms_;
    weight_ += weight;
    sum_.lower += weight * lower;
    sum_.upper += weight * upper;
    range_.lower = lower < range_.lower ? lower : range_.lower;
    range_.upper = upper > range_.upper ? upper : range_.upper;
  }

  bool is_empty() const { return terms_ == 0; }

  /// The reward is divided by the total weight too.
  Bounds with_reward(double reward) const {
    if (reward == 0 && range_.lower == range_.upper) return range_;
    const double error = rounding_error(terms_);
    Bounds mean{(reward + sum_.lower) / weight_ * (1 - error), (reward + sum_.upper) / weight_ * (1 + error)};
    if (sum_.lower + reward < least_value) {
      mean = {0, mean.upper + least_value / weight_};
    }
    if (mean.lower > greatest_value && sum_.lower < infinity) mean.lower = greatest_value;
    if (reward == 0 && mean.upper > range_.upper) mean.upper = range_.upper;
    return mean;
  }

 private:
  std::size_t terms_ = 0;
  double weight_ = 0;
  Bounds sum_;
  Bounds range_{infinity, 0};
};

}  // namespace assay
