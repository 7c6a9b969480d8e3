#include "assay/mdp/gain/policy_iteration.hpp"

#include "assay/base/random.hpp"

namespace assay {
namespace {

/// Where a random walk ends. Biases cancel the fewest digits if their reference is such a state.
StateId typical_state(const Mdp& mdp, const std::vector<ChoiceId>& policy, StateId state) {
  Random random(0);
  for (std::size_t steps = 16 * mdp.state_count(); steps > 0; --steps) {
    const Indices<std::size_t> row = mdp.transitions(policy[state]);
    std::size_t transition = row.first;
    for (double rest = random.uniform();
         transition + 1 < row.last && (rest -= mdp.probability[transition]) > 0;) {
      ++transition;
    }
    state = mdp.target[transition];
  }
  return state;
}

}  // namespace

StateId make_unichain(const Mdp& mdp, const StateSet& preferred, std::vector<ChoiceId>& policy) {
  ChoiceSet chosen(mdp.choice_count());
  for (const ChoiceId choice : policy) chosen[choice] = true;
  const Components classes = end_components(mdp, StateSet(mdp.state_count(), true), chosen).components;
  const auto found = std::ranges::find_if(classes.states, [&](StateId state) { return preferred[state]; });
  const StateId member = found == classes.states.end() ? classes.states.front() : *found;
  if (classes.count() > 1) {
    StateSet goal(mdp.state_count());
    goal[member] = true;
    redirect_towards(mdp, std::move(goal), policy);
  }
  return typical_state(mdp, policy, member);
}

}  // namespace assay
