#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/check/batch/reduced.hpp"

namespace assay {

/// Equations, and how to solve each of their components whatever the probabilities.
struct Schedule {
  enum class Method : std::uint8_t {
    direct,       ///< One state.
    elimination,  ///< In the order of the states; where they have choices, once for each strategy tried.
    cycle,  ///< A recurrent component: elimination leaves what a return to its last state earns and takes.
    iteration,  ///< Elimination would fill in too much, or there is a horizon.
  };

  Reduced equations;
  std::vector<Method> method;  ///< By component.
  /// By state: a choice such that following them all reaches a known state for certain.
  std::vector<ChoiceId> first_guess;

  /// By state, and one more: where its lists begin. For any strategy, they hold the states of its component
  /// that its row mentions during elimination: those eliminated before it, in order, and those after it.
  std::vector<std::uint32_t> first_earlier{0};
  std::vector<std::uint32_t> first_later{0};
  std::vector<StateId> earlier;
  std::vector<StateId> later;

  Indices<std::size_t> earlier_of(StateId state) const {
    return {first_earlier[state], first_earlier[state + 1]};
  }
  Indices<std::size_t> later_of(StateId state) const { return {first_later[state], first_later[state + 1]}; }
};

/// Orders each component by Markowitz's rule (1957), which keeps the rows short.
Schedule make_schedule(const Reduced& equations);

}  // namespace assay
