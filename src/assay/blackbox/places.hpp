#pragma once

#include <cstdint>
#include <vector>

#include "assay/blackbox/doubt/contexts.hpp"

namespace assay {

/// A game as an MDP whose states, the places, also remember the latest inputs. It has only those that a run
/// can reach, and a settled place has no choices.
struct Places {
  Places(const Game& game, const Histories& histories);

  Mdp mdp;
  std::vector<Start> starts;
  std::vector<ChoiceId> game_choice;  ///< By choice.

  /// Nothing if no run gets there.
  StateId find(HistoryId history, StateId state) const { return ids_[history * game_states_ + state]; }
  /// For each context: the choices that try it.
  std::vector<std::vector<ChoiceId>> choices_trying(const std::vector<Context>& contexts) const;

 private:
  const Game& game_;
  const Histories& histories_;
  std::size_t game_states_;
  std::vector<StateId> ids_;
  std::vector<std::pair<HistoryId, StateId>> places_;
};

}  // namespace assay
