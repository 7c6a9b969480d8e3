#include "assay/mdp/gain/recurrent.hpp"

#include <algorithm>

#include "assay/base/error.hpp"

namespace assay {

EndComponents recurrent_parts(const Mdp& mdp) {
  const StateSet all(mdp.state_count(), true);
  if (mdp.choice_count() > mdp.state_count()) return end_components(mdp, all);
  const Components strong = strong_components(mdp, all);
  std::vector<bool> is_left(strong.count());
  for (const StateId state : mdp.states()) {
    for (const std::size_t transition : mdp.transitions(ChoiceId(state))) {
      if (strong.of_state[mdp.target[transition]] != strong.of_state[state])
        is_left[strong.of_state[state]] = true;
    }
  }
  EndComponents ends{.stays = ChoiceSet(mdp.choice_count())};
  Components& bottom = ends.components;
  bottom.of_state.assign(mdp.state_count(), Components::none);
  for (std::size_t component = 0; component < strong.count(); ++component) {
    if (is_left[component]) continue;
    for (const StateId state : strong[component]) {
      bottom.of_state[state] = bottom.count();
      bottom.states.push_back(state);
      ends.stays[state] = true;
    }
    bottom.first.push_back(bottom.states.size());
  }
  return ends;
}

Recurrent cut_out(const Mdp& mdp, const EndComponents& ends, std::size_t component,
                  std::vector<StateId>& local) {
  const std::span<const StateId> states = ends.components[component];
  Recurrent part{.state_origin = {states.begin(), states.end()}};
  std::ranges::sort(part.state_origin);
  local.resize(mdp.state_count());
  std::size_t transitions = 0;
  for (std::size_t at = 0; at < states.size(); ++at) {
    const StateId state = part.state_origin[at];
    local[state] = StateId(at);
    transitions +=
        mdp.first_transition[mdp.first_choice[state + 1]] - mdp.first_transition[mdp.first_choice[state]];
  }
  part.mdp.target.reserve(transitions);
  part.mdp.probability.reserve(transitions);
  for (const StateId state : part.state_origin) {
    for (const ChoiceId choice : mdp.choices(state)) {
      if (!ends.stays[choice]) continue;
      for (const std::size_t transition : mdp.transitions(choice)) {
        part.mdp.add_transition(local[mdp.target[transition]], mdp.probability[transition]);
      }
      part.mdp.end_choice();
      part.choice_origin.push_back(choice);
    }
    part.mdp.end_state();
  }
  return part;
}

double most_instant_steps(const Mdp& mdp, const StateSet& instant) {
  if (!std::ranges::contains(instant, true)) return 0;
  const Problem steps{.mdp = &mdp,
                      .settled = complement(instant),
                      .payoff = std::vector<double>(mdp.state_count()),
                      .reward = std::vector<double>(mdp.choice_count(), 1)};
  const double most = std::ranges::max(solve_unbounded(steps, 0.01, Wanted::values).upper);
  if (most < infinity) return most;
  throw InputError("in this model, choices can follow each other for ever while no time passes");
}

Mdp with_stops(const Mdp& mdp, const Components& components) {
  Mdp longer;
  for (const StateId state : mdp.states()) {
    for (const ChoiceId choice : mdp.choices(state)) {
      for (const std::size_t transition : mdp.transitions(choice)) {
        longer.add_transition(mdp.target[transition], mdp.probability[transition]);
      }
      longer.end_choice();
    }
    const std::uint32_t component = components.of_state[state];
    if (component != Components::none && components[component].front() == state) {
      longer.add_transition(StateId(mdp.state_count() + component), 1);
      longer.end_choice();
    }
    longer.end_state();
  }
  for (std::size_t component = 0; component < components.count(); ++component) {
    longer.add_transition(StateId(mdp.state_count() + component), 1);
    longer.end_choice();
    longer.end_state();
  }
  return longer;
}

}  // namespace assay
