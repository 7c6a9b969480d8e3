#include "assay/blackbox/doubt/survival.hpp"

#include <algorithm>

namespace assay {
namespace {

constexpr double least_chance = 0.5;
/// A hundred such choices in a row still keep nine tenths of the chance.
constexpr double near_best = 0.999;

}  // namespace

Survival::Survival(const Game& game, std::uint32_t wanted_steps) : game_(game) {
  extend(true, wanted_steps);
  if (steps() < wanted_steps) extend(false, wanted_steps);
}

void Survival::extend(bool avoids_final_states, std::uint32_t wanted_steps) {
  const Mdp& mdp = game_.mdp();
  chances_.assign(1, std::vector<double>(mdp.state_count()));
  for (const StateId state : mdp.states()) {
    const bool has_ended = game_.objective.settled[state] || game_.is_dead_end[state] ||
                           (avoids_final_states && game_.is_final[state]);
    chances_[0][state] = has_ended ? 0 : 1;
  }
  while (steps() < wanted_steps) {
    std::vector<double> longer(mdp.state_count());
    for (const StateId state : mdp.states()) {
      if (!is_alive(state)) continue;
      for (const ChoiceId choice : mdp.choices(state))
        longer[state] = std::max(longer[state], chance_of(choice, chances_.back()));
    }
    double chance = 0;
    for (const Start& start : game_.objective.starts) chance += start.probability * longer[start.state];
    if (chance < least_chance) return;
    chances_.push_back(std::move(longer));
  }
}

double Survival::chance_of(ChoiceId choice, const std::vector<double>& later) const {
  double chance = 0;
  for (const std::size_t transition : game_.mdp().transitions(choice))
    chance += game_.mdp().probability[transition] * later[game_.mdp().target[transition]];
  return chance;
}

std::vector<ChoiceId> Survival::safest_choices(StateId state, std::uint32_t time) const {
  std::vector<ChoiceId> safest;
  if (!is_alive(state)) return safest;
  const std::size_t to_go = steps() - time;
  for (const ChoiceId choice : game_.mdp().choices(state)) {
    if (chance_of(choice, chances_[to_go - 1]) >= near_best * chances_[to_go][state])
      safest.push_back(choice);
  }
  return safest;
}

}  // namespace assay
