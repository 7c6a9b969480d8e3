#pragma once

#include <cstdint>
#include <vector>

#include "assay/mdp/objective.hpp"

namespace assay {

/// The width of a value's bounds, as a share of the value.
inline constexpr double default_precision = 1e-6;

/// Numbers that enclose a value for certain. Without negative rewards, `upper` is 0 just if the value is.
struct Bounds {
  double lower = 0;
  double upper = 0;

  double middle() const { return lower == upper ? lower : (lower + upper) / 2; }
};

/// The optimal values of an objective (not yet complemented), and choices that attain them.
struct Solution {
  /// From `from_time` until the state's next switch, `choice` is the best.
  struct Switch {
    std::uint32_t from_time = 0;
    ChoiceId choice;
  };

  std::vector<double> lower;  ///< By state, at time 0.
  std::vector<double> upper;  ///< By state, at time 0.
  /// By state, at time 0. Among equally good choices it prefers those that settle soon.
  std::vector<ChoiceId> best;
  /// With a horizon: by state, and one more, where its later choices begin in `switches`.
  std::vector<std::uint32_t> first_switch;
  std::vector<Switch> switches;

  double value(StateId state) const { return Bounds{lower[state], upper[state]}.middle(); }
  /// The best choice after `time` steps.
  ChoiceId choice(StateId state, std::uint32_t time) const;
};

/// Sound bounds for every state, rounding errors included. Transitions of probability 0 count as absent.
/// The bounds are wider than `precision` only if neither iteration nor elimination could narrow them.
Solution solve(const Objective& objective, double precision = default_precision);

/// The property's value after a reset: the mean over the starts, complemented if the objective is.
Bounds property_value(const Objective& objective, const Solution& solution);

/// Gives `objective` the probabilities of another model on the same graph.
void set_probabilities(Objective& objective, const std::vector<double>& by_model_transition);

}  // namespace assay
