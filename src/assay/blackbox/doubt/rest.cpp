#include "assay/blackbox/doubt/rest.hpp"

#include "assay/mdp/graph.hpp"

namespace assay {

Rest::Rest(const Game& game, const Solution& policy, const Prospects& prospects)
    : game_(game), game_states_(game.mdp().state_count()), settled_states_(game.hypothesis.state_count) {
  const Mdp& mdp = game.mdp();
  ChoiceSet chosen(mdp.choice_count());
  StateSet winning(mdp.state_count());
  for (const StateId state : mdp.states()) {
    chosen[policy.choice(state, 0)] = true;
    winning[state] = prospects.at(0)[state] == game.range.upper;
  }
  for (const StateId state : end_components(mdp, winning, chosen).components.states) {
    game_states_[state] = true;
    const StateId own = game.objective.model_state[state];
    if (game.objective.settled[state] && own.exists()) settled_states_[own] = true;
  }
}

std::size_t Rest::steps_in(RunView run, std::span<const Move> moves) const {
  StateId state = game_.hypothesis.find_start(run.initial)->to;
  std::size_t time = 0;
  std::size_t steps = 0;
  for (const Step step : run.steps) {
    if (step.output == disabled_output) continue;
    state = game_.hypothesis.find_edge(state, step)->to;
    const bool rests = time < moves.size() ? game_states_[moves[time].to] : settled_states_[state];
    steps = rests ? steps + 1 : 0;
    ++time;
  }
  return steps;
}

}  // namespace assay
