#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "assay/blackbox/doubt/game.hpp"

namespace assay {

/// A choice for each state and time. Only the choices of the solution matter.

/// Probabilities for a game's graph.
struct Chances {
  std::vector<double> of_start;
  std::vector<double> of_transition;
};

/// The frequencies that were observed.
Chances observed_chances(const Game& game);

/// The gain still to come, by time and state. Without a horizon it is the same at all times.
class Prospects {
 public:
  Prospects(const Game& game, const Solution& policy, const Chances& chances);

  const double* at(std::size_t time) const { return &gains_[std::min(time, last_time_) * state_count_]; }
  /// The gain of a whole run.
  double total() const { return total_; }

 private:
  std::size_t state_count_;
  std::size_t last_time_;
  std::vector<double> gains_;
  double total_ = 0;
};

/// What `choice` gains, if `next` is the gain by state one step later.
inline double gain_of(const Game& game, ChoiceId choice, const std::vector<double>& probability,
                      const double* next) {
  double gain = game.objective.reward.empty() ? 0 : game.reward(choice);
  for (const std::size_t transition : game.mdp().transitions(choice)) {
    gain += probability[transition] * next[game.mdp().target[transition]];
  }
  return gain;
}

/// Whether the model says that a run has nothing more to show: it is settled, cannot gain any more, or can
/// only go on avoiding something for ever.
bool is_over(const Game& game, const Prospects& prospects, StateId state, std::size_t time);

/// What `policy` gains if the runs that are not over after so many steps count as gaining least.
double gain_within(std::uint32_t steps, const Game& game, const Solution& policy, const Prospects& prospects);

/// Where the runs of a policy go until they are over.
struct Traffic {
  std::vector<double> visits;  ///< By choice.
  std::vector<double> slope;   ///< By transition: the derivative of the gain by its probability.
  double steps = 0;            ///< The mean length of a run.
  /// The length that all but a negligible share of the runs stay within.
  std::uint32_t longest = 0;
};

Traffic traffic(const Game& game, const Solution& policy, const Chances& chances, const Prospects& prospects);

}  // namespace assay
