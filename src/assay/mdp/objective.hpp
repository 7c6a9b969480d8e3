#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "assay/model/mdp.hpp"

namespace assay {

/// An MDP whose states pair a state of a model with a memory, and where each of its parts comes from.
struct Product {
  static constexpr std::uint32_t no_transition = UINT32_MAX;

  Mdp mdp;
  std::vector<Start> starts;  ///< One for each of the model's, in their order.

  std::vector<StateId> model_state;             ///< By state.
  std::vector<std::uint32_t> memory;            ///< By state: the automaton's, after the step that led there.
  std::vector<ChoiceId> model_choice;           ///< By choice; nothing on a loop.
  std::vector<std::uint32_t> model_transition;  ///< By transition; `no_transition` if the model has none.

  /// Adds a choice with one transition that the model lacks.
  void add_sure_choice(StateId to, ChoiceId origin = {}) {
    mdp.add_transition(to, 1);
    mdp.end_choice();
    model_transition.push_back(no_transition);
    model_choice.push_back(origin);
  }
};

/// What a P or R operator comes down to on one graph: an optimal expected total on the product of the model
/// and the formula's memory. It does not depend on the (positive) probabilities, so one objective serves
/// every model that shares the graph.
///
/// A path earns `reward` for each choice until it enters a settled state or the horizon passes, and then
/// the `payoff` of the state it is in. Only `solve` takes negative payoffs and rewards. States with the same
/// future and the same `memory` are interchangeable. For a formula that no finite run decides, the states of
/// accepting end components are settled with payoff 1.
struct Objective : Product {
  Direction direction = Direction::maximum;

  /// They have one choice, a loop that comes from no choice of the model.
  StateSet settled;
  std::vector<double> payoff;  ///< By state.
  std::vector<double> reward;  ///< By choice; empty for a probability.
  std::optional<std::uint32_t> horizon;
  /// Without a horizon: a path that never settles is worth infinity, not just the rewards on its way.
  bool must_settle = false;
  /// The property's value is one minus the objective's, and `direction` is the opposite of the property's.
  bool complemented = false;
};

}  // namespace assay
