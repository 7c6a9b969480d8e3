#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/model/mdp.hpp"

namespace assay {

/// One flag for each choice.
using ChoiceSet = std::vector<bool>;

/// Disjoint sets of states.
struct Components {
  static constexpr std::uint32_t none = UINT32_MAX;

  std::vector<std::uint32_t> of_state;  ///< `none` for a state that is in no component.
  std::vector<std::uint32_t> first{0};  ///< By component, and one more: where it begins in `states`.
  std::vector<StateId> states;

  std::size_t count() const { return first.size() - 1; }
  std::span<const StateId> operator[](std::size_t component) const {
    return std::span(states).subspan(first[component], first[component + 1] - first[component]);
  }
};

/// The strongly connected components of the states `within`, each after all that it can reach (Tarjan, 1972).
/// Within one, a state tends to come after its successors. Only `usable` choices count; all, if it is empty.
Components strong_components(const Mdp& mdp, const StateSet& within, const ChoiceSet& usable = {});

struct EndComponents {
  Components components;
  ChoiceSet stays;  ///< The choices that belong to a component: they never leave it.
};

/// The maximal sets of states `within` where a strategy can stay for ever and visit every state.
/// Only `usable` choices count; all, if it is empty.
EndComponents end_components(const Mdp& mdp, const StateSet& within, const ChoiceSet& usable = {});

/// The graph backwards.
class Predecessors {
 public:
  explicit Predecessors(const Mdp& mdp);

  /// The choices that can lead to `state`, one for each such transition.
  std::span<const ChoiceId> of(StateId state) const {
    return std::span(choices_).subspan(first_[state], first_[state + 1] - first_[state]);
  }
  StateId owner(ChoiceId choice) const { return owner_[choice]; }

 private:
  std::vector<std::uint32_t> first_;
  std::vector<ChoiceId> choices_;
  std::vector<StateId> owner_;
};

/// Where the extreme probability of reaching `goal`, by way of states in `through`, is above 0.
/// Taking a `winning` choice counts as reaching it.
StateSet reach_possibly(const Mdp& mdp, const Predecessors& predecessors, const StateSet& through,
                        const StateSet& goal, Direction direction, const ChoiceSet& winning = {});

/// Where that probability is 1.
StateSet reach_surely(const Mdp& mdp, const Predecessors& predecessors, const StateSet& through,
                      const StateSet& goal, Direction direction);

/// By state: the `usable` choice that starts a quick way to `goal`, where a transition of probability p takes
/// 1/p steps. States in `goal`, and those with no such way, have none.
std::vector<ChoiceId> choices_towards(const Mdp& mdp, const Predecessors& predecessors, const StateSet& goal,
                                      const ChoiceSet& usable);

inline StateSet complement(StateSet states) {
  states.flip();
  return states;
}

constexpr Direction opposite(Direction direction) {
  return direction == Direction::maximum ? Direction::minimum : Direction::maximum;
}

}  // namespace assay
