#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "assay/model/mdp.hpp"

namespace assay {

/// What a P or R operator comes down to on one graph: an optimal expected total on the product of the model
/// and the formula's memory. It does not depend on the (positive) probabilities, so one objective serves
/// every model that shares the graph.
///
/// A path earns `reward` for each choice until it enters a settled state or the horizon passes, and then
/// the `payoff` of the state it is in. Payoffs and rewards are never negative. States with the same future
/// and the same `formula_state` are interchangeable. For a formula that no finite run decides, the states of
/// accepting end components are settled with payoff 1.
struct Objective {
  /// Settled states have one choice, a loop that comes from no choice of the model.
  Mdp mdp;
  std::vector<Start> starts;  ///< One for each of the model's, in their order.
  Direction direction = Direction::maximum;

  StateSet settled;
  std::vector<double> payoff;  ///< By state.
  std::vector<double> reward;  ///< By choice; empty for a probability.
  std::optional<std::uint32_t> horizon;
  /// Without a horizon: a path that never settles is worth infinity, not just the rewards on its way.
  bool must_settle = false;
  /// The property's value is one minus the objective's, and `direction` is the opposite of the property's.
  bool complemented = false;

  std::vector<StateId> model_state;             ///< By state.
  std::vector<std::uint32_t> formula_state;     ///< By state: the memory after reading the state's labels.
  std::vector<ChoiceId> model_choice;           ///< By choice.
  std::vector<std::uint32_t> model_transition;  ///< By transition; `no_transition` on a settled state's loop.

  static constexpr std::uint32_t no_transition = UINT32_MAX;
};

}  // namespace assay
