#pragma once

#include <cstdint>
#include <vector>

#include "assay/blackbox/doubt/game.hpp"

namespace assay {

/// How long a run can be kept alive, and by which choices. It is alive until the game is settled or every
/// input is refused; and only outside final states, where it can stay out of them for long enough.
class Survival {
 public:
  /// `game` must outlive it.
  Survival(const Game& game, std::uint32_t wanted_steps);

  /// The most steps, up to those wanted, that every other run can last.
  std::uint32_t steps() const { return static_cast<std::uint32_t>(chances_.size() - 1); }
  bool is_alive(StateId state) const { return chances_[0][state] > 0; }
  /// Those that are about the best for lasting to the end, at a time before it.
  std::vector<ChoiceId> safest_choices(StateId state, std::uint32_t time) const;

 private:
  void extend(bool avoids_final_states, std::uint32_t wanted_steps);
  double chance_of(ChoiceId choice, const std::vector<double>& later) const;

  const Game& game_;
  std::vector<std::vector<double>> chances_;  ///< Of lasting: by steps to go, then state.
};

}  // namespace assay
