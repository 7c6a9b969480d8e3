#pragma once

#include <span>

#include "assay/blackbox/doubt/play_out.hpp"

namespace assay {

/// Where the runs of a policy stay for ever with the greatest gain, if the model is right. A model may be
/// sure from the start that a run will get there, but only the steps spent there can show a way out.
class Rest {
 public:
  /// `game` must outlive it.
  Rest(const Game& game, const Solution& policy, const Prospects& prospects);

  /// `moves` are the run's, from `trace`.
  std::size_t steps_in(RunView run, std::span<const Move> moves) const;

 private:
  const Game& game_;
  StateSet game_states_;
  /// Those of the hypothesis where the game is settled, and so follows a run no further.
  StateSet settled_states_;
};

}  // namespace assay
