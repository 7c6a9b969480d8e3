#include "assay/mdp/occupancy.hpp"

#include <utility>

#include "assay/mdp/induction.hpp"

namespace assay {

Occupancy occupancy_of(const Mdp& mdp, std::span<const Start> starts, const Policy& policy,
                       std::uint32_t horizon) {
  constexpr double negligible_mass = 1e-4;
  Occupancy occupancy{.visits = std::vector<double>(mdp.choice_count())};
  std::vector<double> mass(mdp.state_count());
  std::vector<StateId> reached;
  const auto arrive = [&](StateId state, double share) {
    if (mass[state] == 0 && share > 0) reached.push_back(state);
    mass[state] += share;
  };

  for (const Start& start : starts) arrive(start.state, start.probability);
  for (std::uint32_t time = 0; !reached.empty(); ++time) {
    double left = 0;
    for (const StateId state : reached) left += mass[state];
    const bool is_last = time == horizon || left < negligible_mass;
    std::vector<Occupancy::Presence>& layer = occupancy.layers.emplace_back();
    layer.reserve(reached.size());
    for (const StateId state : reached)
      layer.push_back({state, is_last ? ChoiceId() : policy(state, time), std::exchange(mass[state], 0)});
    reached.clear();
    for (const auto& [state, choice, share] : layer) {
      if (!choice.exists()) continue;
      occupancy.steps += share;
      occupancy.visits[choice] += share;
      for (const std::size_t at : mdp.transitions(choice))
        arrive(mdp.target[at], share * mdp.probability[at]);
    }
  }
  return occupancy;
}

std::vector<std::uint32_t> distances(const Mdp& mdp, std::span<const Start> starts) {
  std::vector<std::uint32_t> distance(mdp.state_count(), UINT32_MAX);
  std::vector<StateId> queue;
  const auto reach = [&](StateId state, std::uint32_t steps) {
    if (distance[state] == UINT32_MAX) distance[queue.emplace_back(state)] = steps;
  };
  for (const Start& start : starts) reach(start.state, 0);
  for (std::size_t at = 0; at < queue.size(); ++at) {
    for (const ChoiceId choice : mdp.choices(queue[at])) {
      for (const std::size_t transition : mdp.transitions(choice))
        reach(mdp.target[transition], distance[queue[at]] + 1);
    }
  }
  return distance;
}

Gradient gradient_of(const Mdp& mdp, std::span<const Start> starts, const Occupancy& occupancy,
                     std::span<const double> reward,
                     const std::function<double(StateId, std::uint32_t)>& payoff) {
  Gradient gradient{.by_transition = std::vector<double>(mdp.transition_count())};
  std::vector<double> now(mdp.state_count());
  std::vector<double> later(mdp.state_count());
  for (auto time = static_cast<std::uint32_t>(occupancy.layers.size()); time-- > 0; now.swap(later)) {
    for (const auto& [state, choice, share] : occupancy.layers[time]) {
      if (!choice.exists()) {
        now[state] = payoff(state, time);
        continue;
      }
      now[state] = (reward.empty() ? 0 : reward[choice]) + expectation(mdp, choice, later.data());
      for (const std::size_t at : mdp.transitions(choice))
        gradient.by_transition[at] += share * later[mdp.target[at]];
    }
  }
  for (const Start& start : starts) {
    gradient.by_start.push_back(later[start.state]);
    gradient.value += start.probability * later[start.state];
  }
  return gradient;
}

}  // namespace assay
