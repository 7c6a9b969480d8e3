#include "assay/parametric/inference/tracker.hpp"

#include <algorithm>

namespace assay {

const SupportStep& Tracker::after(const Support& from, Step step) {
  const OutputId observation = observer_.observation(step.output);
  const bool is_refusal = step.output == disabled_output;
  const auto [own, is_new_support] = supports_.try_emplace(from);
  // Observations are counted from 1 here, to leave 0 for the refusal.
  const OutputId key =
      is_refusal || !observation.exists() ? OutputId(is_refusal ? 0 : UINT32_MAX) : OutputId(observation + 1);
  const auto [known, is_new] = own->second.try_emplace({step.input, key});
  SupportStep& found = known->second;
  if (!is_new) return found;

  const Mdp& mdp = model_.mdp;
  Support targets;
  for (std::uint32_t place = 0; place < from.size(); ++place) {
    const StateId state = from[place];
    const ChoiceId choice = observer_.choice(state, step.input);
    if (!choice.exists()) {
      if (!is_refusal && !(observer_.is_deadlock(state) && observer_.shown(state) == observation)) continue;
      found.ways.push_back({place});
      targets.push_back(state);
      continue;
    }
    for (const std::size_t transition : mdp.transitions(choice)) {
      if (observer_.shown(mdp.target[transition]) != observation) continue;
      found.ways.push_back({place, 0, choice, static_cast<std::uint32_t>(transition)});
      targets.push_back(mdp.target[transition]);
    }
  }
  Support to = targets;
  std::ranges::sort(to);
  to.erase(std::ranges::unique(to).begin(), to.end());
  for (std::size_t way = 0; way < targets.size(); ++way)
    found.ways[way].to = static_cast<std::uint32_t>(std::ranges::lower_bound(to, targets[way]) - to.begin());
  found.from = &own->first;
  found.to = &support(std::move(to));
  found.step = step;
  return found;
}

}  // namespace assay
