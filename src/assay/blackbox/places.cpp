#include "assay/blackbox/places.hpp"

namespace assay {

Places::Places(const Game& game, const Histories& histories)
    : game_(game),
      histories_(histories),
      game_states_(game.mdp().state_count()),
      ids_(histories.size() * game_states_) {
  const auto reach = [&](HistoryId history, StateId state) {
    StateId& id = ids_[history * game_states_ + state];
    if (!id.exists()) {
      id = StateId(places_.size());
      places_.emplace_back(history, state);
    }
    return id;
  };
  for (const Start& start : game.objective.starts)
    starts.push_back({reach(Histories::empty, start.state), start.probability});
  while (mdp.state_count() < places_.size()) {
    const auto [history, state] = places_[mdp.state_count()];
    for (const ChoiceId choice : game.mdp().choices(state)) {
      if (!game.input[choice].exists()) continue;
      for (const std::size_t transition : game.mdp().transitions(choice)) {
        mdp.add_transition(reach(histories.after(history, game.input[choice]), game.mdp().target[transition]),
                           game.mdp().probability[transition]);
      }
      mdp.end_choice();
      game_choice.push_back(choice);
    }
    mdp.end_state();
  }
}

std::vector<std::vector<ChoiceId>> Places::choices_trying(const std::vector<Context>& contexts) const {
  const std::size_t input_count = game_.hypothesis.input_count;
  // By history, then input: the choices with that input at places whose history ends so.
  std::vector<std::vector<std::pair<StateId, ChoiceId>>> ending(histories_.size() * input_count);
  for (const StateId place : mdp.states()) {
    const auto [history, state] = places_[place];
    for (const ChoiceId choice : mdp.choices(place)) {
      for (HistoryId part = history; part.exists(); part = histories_.shortened(part)) {
        ending[part * input_count + game_.input[game_choice[choice]]].emplace_back(state, choice);
      }
    }
  }
  std::vector<std::vector<ChoiceId>> trying;
  for (const Context& context : contexts) {
    trying.emplace_back();
    for (const auto& [state, choice] : ending[context.history * input_count + context.input]) {
      if (context.acts_in(state, game_)) trying.back().push_back(choice);
    }
  }
  return trying;
}

}  // namespace assay
