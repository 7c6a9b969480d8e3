#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "assay/mdp/policy.hpp"
#include "assay/model/mdp.hpp"

// Backward induction for planning: it keeps every stage, takes rewards of any sign, and bounds no rounding
// error. A property's value comes from `solve`.

namespace assay {

/// The mean of `values`, by state, one step after `choice`.
inline double expectation(const Mdp& mdp, ChoiceId choice, const double* values) {
  double mean = 0;
  for (const std::size_t transition : mdp.transitions(choice))
    mean += mdp.probability[transition] * values[mdp.target[transition]];
  return mean;
}

/// What is still to be earned, by time and state. Later times are like the last.
class ValueFunction {
 public:
  ValueFunction() = default;
  ValueFunction(std::size_t states, std::uint32_t last_time)
      : states_(states), last_time_(last_time), values_((last_time_ + 1) * states) {}

  double* at(std::size_t time) { return &values_[std::min(time, last_time_) * states_]; }
  const double* at(std::size_t time) const { return &values_[std::min(time, last_time_) * states_]; }
  double after_reset(std::span<const Start> starts) const;

 private:
  std::size_t states_ = 0;
  std::size_t last_time_ = 0;
  std::vector<double> values_;
};

/// A total to be earned within a horizon.
struct Stages {
  const Mdp& mdp;
  std::uint32_t horizon = 0;
  /// By choice; empty if all are 0. Minus infinity rules a choice out.
  std::span<const double> reward;
  /// By state: what a run gets that ends there, at the horizon or before. Empty if all are 0.
  std::span<const double> payoff;
  double discount = 1;
};

ValueFunction evaluate(const Stages& stages, const Policy& policy);

struct Plan {
  ValueFunction values;
  std::size_t states = 0;
  std::vector<ChoiceId> choices;  ///< By time, then state.

  /// As a `Policy`.
  ChoiceId operator()(StateId state, std::uint32_t time) const {
    return time * states < choices.size() ? choices[time * states + state] : ChoiceId();
  }
};

enum class Stopping {
  at_horizon,  ///< Or where every choice is ruled out.
  at_will,     ///< Also wherever no choice is worth more than the payoff.
};

/// The policy that earns most. Of equal choices it takes the first.
Plan maximise(const Stages& stages, Stopping stopping);

}  // namespace assay
