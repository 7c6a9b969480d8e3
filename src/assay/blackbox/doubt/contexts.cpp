#include "assay/blackbox/doubt/contexts.hpp"

#include <cmath>
#include <utility>

namespace assay {
namespace {

/// By history, then state: whether a run can be there.
std::vector<bool> reachable(const Game& game, const Histories& histories) {
  const Mdp& mdp = game.mdp();
  std::vector<bool> reached(histories.size() * mdp.state_count());
  std::vector<std::pair<HistoryId, StateId>> next;
  const auto reach = [&](HistoryId history, StateId state) {
    if (game.objective.settled[state] || reached[history * mdp.state_count() + state]) return;
    next.emplace_back(history, state);
    for (; history.exists(); history = histories.shortened(history))
      reached[history * mdp.state_count() + state] = true;
  };
  for (const Start& start : game.objective.starts) reach(Histories::empty, start.state);
  while (!next.empty()) {
    for (const auto& [history, state] : std::exchange(next, {})) {
      for (const ChoiceId choice : mdp.choices(state)) {
        if (!game.input[choice].exists()) continue;
        for (const std::size_t transition : mdp.transitions(choice)) {
          reach(histories.after(history, game.input[choice]), mdp.target[transition]);
        }
      }
    }
  }
  return reached;
}

std::vector<Context> possible_contexts(const Game& game, const Histories& histories) {
  const std::vector<bool> reached = reachable(game, histories);
  std::vector<Context> contexts;
  for (const HistoryId history : histories.ids()) {
    for (const InputId input : game.hypothesis.inputs()) {
      if (!histories.covers(history, input)) continue;
      std::size_t places = 0;
      for (const StateId state : game.mdp().states()) {
        if (reached[history * game.mdp().state_count() + state] && game.choice(state, input).exists()) {
          if (histories.covers_in_each_state(history, input)) contexts.push_back({history, input, state});
          places += game.is_final[state] ? 0 : 1;
        }
      }
      if (places > (history == Histories::empty ? 1 : 0)) contexts.push_back({history, input, StateId()});
    }
  }
  return contexts;
}

}  // namespace

ContextCounts::ContextCounts(const Game& game, const RunStore& runs, Scope scope)
    : game_(&game),
      scope_(scope),
      histories_(game.hypothesis.input_count,
                 scope == Scope::outputs
                     ? Depth{}
                     : affordable_depth(game.hypothesis.input_count, game.hypothesis.state_count,
                                        game.mdp().transition_count())),
      counts_(histories_.size() * game.mdp().transition_count()),
      contexts_(possible_contexts(game, histories_)) {
  const std::size_t width = game.mdp().transition_count();
  std::vector<Move> moves;
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    trace(game, runs[run], moves);
    HistoryId history = Histories::empty;
    for (const Move& move : moves) {
      ++counts_[history * width + move.transition];
      history = histories_.after(history, game.input[move.choice]);
    }
  }
  for (std::size_t history = histories_.size(); --history > 0;) {
    const HistoryId shorter = histories_.shortened(HistoryId(history));
    for (std::size_t at = 0; at < width; ++at) counts_[shorter * width + at] += counts_[history * width + at];
  }
}

Scores::Scores(const Game& game, const Prospects& prospects, double extreme)
    : of_transition(game.mdp().transition_count()), variance(game.mdp().choice_count()) {
  const Mdp& mdp = game.mdp();
  const double least_room = 1e-9 * (game.range.upper - game.range.lower);
  for (const StateId state : mdp.states()) {
    // With a horizon, outcomes matter most to a run that gets here as soon as it can.
    const double* const next = prospects.at(std::size_t{game.depth[state]} + 1);
    for (const ChoiceId choice : mdp.choices(state)) {
      const double mean = gain_of(game, choice, mdp.probability, next) - game.reward(choice);
      if (std::abs(extreme - mean) < least_room) continue;
      for (const std::size_t transition : mdp.transitions(choice)) {
        const double score = std::min((next[mdp.target[transition]] - mean) / (extreme - mean), 1.0);
        of_transition[transition] = score;
        variance[choice] += mdp.probability[transition] * score * score;
      }
    }
  }
}

}  // namespace assay
