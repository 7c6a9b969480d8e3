#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "assay/mdp/objective.hpp"

namespace assay {

/// An objective with everything that its graph decides taken out, for all positive probabilities at once.
/// Without a horizon the equations have one solution: end components are collapsed (de Alfaro, 1997), and
/// no row mentions an infinite value.
struct Reduced {
  /// The first `known_count` states have known values. The others come in strongly connected components,
  /// each after those it leads to; with a horizon they all form one.
  Mdp mdp;
  std::size_t known_count = 0;
  std::vector<std::uint32_t> first_of_component;  ///< By component, and one more.

  std::vector<double> payoff;        ///< By state: the value, if it is known or the horizon has passed.
  std::vector<double> reward;        ///< By choice.
  std::vector<std::uint32_t> entry;  ///< By transition: where a table of probabilities has this one.
  /// By choice: where its transitions back to its own state begin. They come last, and only without a
  /// horizon.
  std::vector<std::uint32_t> first_loop;

  std::vector<Start> starts;
  Direction direction = Direction::maximum;
  std::optional<std::uint32_t> horizon;

  /// By choice, if the table has the rewards too.
  std::vector<std::uint32_t> reward_entry;
  /// By component, for the long run of a chain: it is never left, and its states are worth its gain.
  std::vector<bool> is_recurrent;

  std::size_t component_count() const { return first_of_component.size() - 1; }
  Indices<StateId> component(std::size_t index) const {
    return {first_of_component[index], first_of_component[index + 1]};
  }
  Indices<std::size_t> exits(ChoiceId choice) const {
    return {mdp.first_transition[choice], first_loop[choice]};
  }
  bool has_loop(ChoiceId choice) const { return first_loop[choice] != mdp.first_transition[choice + 1]; }
};

/// `entry` is by transition of the model that `objective` was made from, and `reward_entry` by its own
/// choices.
Reduced reduce(const Objective& objective, std::span<const std::uint32_t> entry,
               std::span<const std::uint32_t> reward_entry = {});

/// The same equations with the states in the order given, which must keep to the components.
Reduced reordered(const Reduced& equations, std::span<const StateId> order);

}  // namespace assay
