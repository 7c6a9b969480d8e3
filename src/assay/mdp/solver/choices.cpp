#include <algorithm>

#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

/// Whether the choice earns nothing and leads only to states whose value is exactly that of `state`.
bool keeps_value(const Problem& problem, const Solution& solution, StateId state, ChoiceId choice) {
  const Mdp& mdp = *problem.mdp;
  const double value = solution.lower[state];
  for (const std::size_t transition : mdp.transitions(choice)) {
    const StateId target = mdp.target[transition];
    const bool is_same = solution.lower[target] == value && solution.upper[target] == value;
    if (!is_same && mdp.probability[transition] > 0) return false;
  }
  return problem.reward_of(choice) == 0;
}

/// Anchors a strategy in each end component where staying is worth infinity, and steers the other infinite
/// states towards those.
void choose_for_infinity(const Problem& problem, const Predecessors& predecessors, Solution& solution) {
  const Mdp& mdp = *problem.mdp;
  StateSet within(mdp.state_count());
  StateSet goal(mdp.state_count());
  ChoiceSet usable(mdp.choice_count());
  for (const StateId state : mdp.states()) {
    if (solution.lower[state] != infinity) continue;
    (problem.settled[state] ? goal : within)[state] = true;
    for (const ChoiceId choice : mdp.choices(state)) usable[choice] = within[state];
  }
  const auto [components, stays] = end_components(mdp, within);
  std::vector<bool> is_anchored(components.count());
  for (const StateId state : components.states) {
    for (const ChoiceId choice : mdp.choices(state)) {
      if (!stays[choice] || (problem.endless == 0 && problem.reward_of(choice) == 0)) continue;
      solution.best[state] = choice;
      goal[state] = is_anchored[components.of_state[state]] = true;
    }
  }
  for (const StateId state : components.states) {
    if (!is_anchored[components.of_state[state]]) continue;
    for (const ChoiceId choice : mdp.choices(state)) usable[choice] = stays[choice];
  }
  const std::vector<ChoiceId> towards = choices_towards(mdp, predecessors, goal, usable);
  for (const StateId state : mdp.states()) {
    if (towards[state].exists()) solution.best[state] = towards[state];
  }
}

}  // namespace

void redirect_towards(const Mdp& mdp, StateSet goal, std::vector<ChoiceId>& policy) {
  const Predecessors predecessors(mdp);
  ChoiceSet chosen(mdp.choice_count());
  for (const StateId state : mdp.states()) {
    if (!goal[state]) chosen[policy[state]] = true;
  }
  const std::vector<ChoiceId> kept = choices_towards(mdp, predecessors, goal, chosen);
  for (const StateId state : mdp.states()) goal[state] = goal[state] || kept[state].exists();
  const auto repaired = choices_towards(mdp, predecessors, goal, ChoiceSet(mdp.choice_count(), true));
  for (const StateId state : mdp.states()) {
    if (!goal[state]) policy[state] = repaired[state];
  }
}

void complete_choices(const Problem& problem, ChoiceSet stays, Solution& solution) {
  const Mdp& mdp = *problem.mdp;
  const Predecessors predecessors(mdp);
  if (problem.direction == Direction::maximum && std::ranges::contains(solution.lower, infinity)) {
    choose_for_infinity(problem, predecessors, solution);
  }
  ChoiceSet& harmless = stays;
  StateSet is_done = problem.settled;
  for (const StateId state : mdp.states()) {
    is_done[state] = is_done[state] || solution.best[state].exists();
    if (is_done[state] || solution.lower[state] != solution.upper[state]) continue;
    for (const ChoiceId choice : mdp.choices(state)) {
      harmless[choice] = keeps_value(problem, solution, state, choice);
    }
  }
  const std::vector<ChoiceId> towards = choices_towards(mdp, predecessors, is_done, harmless);
  for (const StateId state : mdp.states()) {
    ChoiceId& best = solution.best[state];
    if (!best.exists()) best = towards[state];
    // With no harmless way to settle, never settling is what gives the state its value.
    for (const ChoiceId choice : mdp.choices(state)) {
      if (!best.exists() && harmless[choice]) best = choice;
    }
    if (!best.exists()) best = mdp.choices(state)[0];
  }
}

}  // namespace assay
