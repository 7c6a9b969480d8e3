#include "assay/blackbox/pursuit.hpp"

#include <algorithm>
#include <utility>

namespace assay {
namespace {

/// Gives memories only to the pairs of a history and a state that the decisions can reach.
class Unfolding {
 public:
  Unfolding(const Game& game, const Alphabet& alphabet, const Histories& histories)
      : game_(game), histories_(histories), memory_of_(histories.size() * game.mdp().state_count()) {
    strategy_.alphabet = alphabet;
    strategy_.start.resize(alphabet.outputs.size());
    for (std::size_t start = 0; start < game.hypothesis.starts.size(); ++start) {
      strategy_.start[game.hypothesis.starts[start].output] =
          reach(Histories::empty, game.objective.starts[start].state);
    }
  }

  /// The memory gets rules from the next time on.
  MemoryId reach(HistoryId history, StateId state) {
    MemoryId& memory = memory_of_[history * game_.mdp().state_count() + state];
    if (!memory.exists()) {
      memory = MemoryId(places_.size());
      places_.push_back({history, state});
      strategy_.memories.emplace_back();
    }
    return memory;
  }

  Strategy finish(std::uint32_t times, const Decide& decide) && {
    for (std::uint32_t time = 0; time < times; ++time) {
      const std::size_t known = places_.size();
      const bool is_last = time + 1 == times;
      for (std::size_t at = 0; at < (is_last ? places_.size() : known); ++at) {
        add_rule(MemoryId(at), time, decide(places_[at].history, places_[at].state, time));
      }
    }
    for (auto& memory : strategy_.memories) std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
    return std::move(strategy_);
  }

 private:
  struct Place {
    HistoryId history;
    StateId state;
    ChoiceId latest;  ///< The choice of its latest rule.
  };

  void add_rule(MemoryId memory, std::uint32_t time, ChoiceId choice) {
    if (std::exchange(places_[memory].latest, choice) == choice) return;
    auto& rule = strategy_.memories[memory].rules.emplace_back(time);
    if (!choice.exists()) return;
    const InputId input = game_.input[choice];
    rule.inputs = {input.exists() ? input : InputId(0)};
    const auto has_input = [&](const Strategy::Edge& edge) { return edge.step.input == input; };
    if (std::ranges::any_of(strategy_.memories[memory].edges, has_input)) return;
    for (const std::size_t transition : game_.mdp().transitions(choice)) {
      if (const Hypothesis::Edge* const edge = game_.edge(transition)) {
        const MemoryId to =
            reach(histories_.after(places_[memory].history, input), game_.mdp().target[transition]);
        strategy_.memories[memory].edges.push_back({{input, edge->output}, to});
      }
    }
  }

  const Game& game_;
  const Histories& histories_;
  Strategy strategy_;
  std::vector<MemoryId> memory_of_;
  std::vector<Place> places_;
};

}  // namespace

Strategy strategy_on(const Game& game, const Alphabet& alphabet, const Histories& histories,
                     std::uint32_t times, const Decide& decide) {
  return Unfolding(game, alphabet, histories).finish(times, decide);
}

Strategy surviving(const Game& game, const Alphabet& alphabet, const Survival& survival, Random& random) {
  const Decide decide = [&](HistoryId, StateId state, std::uint32_t time) {
    if (time == survival.steps()) return ChoiceId();
    const std::vector<ChoiceId> safest = survival.safest_choices(state, time);
    return safest.empty() ? ChoiceId() : safest[random.below(safest.size())];
  };
  return strategy_on(game, alphabet, Histories(game.hypothesis.input_count, {}), survival.steps() + 1,
                     decide);
}

Strategy pursuit(const Game& game, const Alphabet& alphabet, const Solution& policy,
                 const Prospects& prospects, Until until) {
  const Histories none(game.hypothesis.input_count, {});
  Unfolding unfolding(game, alphabet, none);
  std::vector<MemoryId> recovery(alphabet.outputs.size());
  std::vector<std::uint64_t> support(alphabet.outputs.size());
  for (std::size_t transition = 0; transition < game.mdp().transition_count(); ++transition) {
    const Hypothesis::Edge* const edge = game.edge(transition);
    if (edge == nullptr || edge->count <= support[edge->output]) continue;
    support[edge->output] = edge->count;
    recovery[edge->output] = unfolding.reach(Histories::empty, game.mdp().target[transition]);
  }
  const Decide decide = [&](HistoryId, StateId state, std::uint32_t time) {
    const double gain = prospects.at(time)[state];
    if (time == game.objective.horizon) return ChoiceId();
    if (game.is_dead_end[state]) {
      const bool is_probed = until != Until::over && gain > game.range.lower;
      return is_probed ? game.mdp().choices(state)[0] : ChoiceId();
    }
    const bool lingers = until == Until::lost && gain == game.range.upper && !game.objective.settled[state];
    return is_over(game, prospects, state, time) && !lingers ? ChoiceId() : policy.choice(state, time);
  };
  Strategy strategy = std::move(unfolding).finish(game.objective.horizon.value_or(0) + 1, decide);
  strategy.recovery = std::move(recovery);
  return strategy;
}

}  // namespace assay
