#include "assay/blackbox/search/streaks.hpp"

#include <cmath>
#include <map>

#include "assay/blackbox/constants.hpp"

namespace assay::blackbox {

std::vector<Streak> open_streaks(const ProductMdp& product, const Routes& routes, const Paths& paths) {
  const Mdp& mdp = product.mdp();
  std::map<Step, Streak> streaks;
  std::vector<Streak*> streak_of(mdp.transition_count());
  for (const StateId state : routes.order) {
    for (const ChoiceId choice : mdp.choices(state)) {
      if (routes.to[state].chance < least_reach || product.tries(choice) < 1 / least_hidden_risk) continue;
      const InputId input = product.input[choice];
      for (const std::size_t at : mdp.transitions(choice)) {
        if (mdp.target[at] != state || mdp.probability[at] > 0.5) continue;
        const Step step{input, product.edge(at)->output};
        streak_of[at] =
            &streaks.try_emplace(step, state, input, mdp.probability[at], routes.after[choice].state != state)
                 .first->second;
      }
    }
  }
  for (std::size_t run = 0; run < paths.size(); ++run) {
    Streak* streak = nullptr;
    std::uint32_t length = 0;
    for (const Move& move : paths[run]) {
      Streak* const next = streak_of[move.transition];
      if (streak != nullptr && next != streak && length == streak->longest &&
          product.input[move.choice] == streak->input)
        ++streak->broken;
      length = next == streak ? length + 1 : 1;
      streak = next;
      if (streak == nullptr || length <= streak->longest) continue;
      streak->longest = length;
      streak->broken = 0;
    }
  }

  // After so many missed chances, the system seems to allow no longer one.
  constexpr double most_missed = 6;
  std::vector<Streak> open;
  for (const auto& [step, streak] : streaks) {
    const double steps =
        streak.is_left ? routes.steps_to(streak.state) + 2.0 * (streak.longest + 2) : 1 / (1 - streak.chance);
    const double rate = std::pow(streak.chance, streak.longest + 1) / steps;
    if (rate * steps_per_streak >= static_cast<double>(streaks.size()) &&
        streak.broken * streak.chance < most_missed)
      open.push_back(streak);
  }
  return open;
}

}  // namespace assay::blackbox
