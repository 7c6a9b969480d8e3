#include "assay/mdp/graph.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>
#include <queue>

#include "assay/base/stopping.hpp"

namespace assay {
namespace {

/// A shrinking set of states, and the choices that keep a strategy within it. A state goes with its last
/// choice, unless it is `anchored`.
class Trap {
 public:
  Trap(const Mdp& mdp, const Predecessors& predecessors, const StateSet& within, const ChoiceSet& usable,
       StateSet anchored)
      : predecessors_(predecessors),
        states_(mdp.state_count(), true),
        choices_(usable.empty() ? ChoiceSet(mdp.choice_count(), true) : usable),
        anchored_(std::move(anchored)),
        choices_left_(mdp.state_count()) {
    for (const StateId state : mdp.states()) {
      for (const ChoiceId choice : mdp.choices(state)) {
        if (!within[state]) choices_[choice] = false;
        if (choices_[choice]) ++choices_left_[state];
      }
    }
    for (const StateId state : mdp.states()) {
      if (choices_left_[state] == 0 && !anchored_[state]) remove(state);
    }
  }

  const StateSet& states() const { return states_; }
  const ChoiceSet& choices() const { return choices_; }

  void remove(StateId state) {
    doom(state);
    propagate();
  }

  void remove(ChoiceId choice) {
    drop(choice);
    propagate();
  }

 private:
  void doom(StateId state) {
    if (!states_[state]) return;
    states_[state] = false;
    doomed_.push_back(state);
  }

  void drop(ChoiceId choice) {
    if (!choices_[choice]) return;
    choices_[choice] = false;
    const StateId owner = predecessors_.owner(choice);
    if (--choices_left_[owner] == 0 && !anchored_[owner]) doom(owner);
  }

  void propagate() {
    while (!doomed_.empty()) {
      const StateId state = doomed_.back();
      doomed_.pop_back();
      for (const ChoiceId choice : predecessors_.of(state)) drop(choice);
    }
  }

  const Predecessors& predecessors_;
  StateSet states_;
  ChoiceSet choices_;
  StateSet anchored_;
  std::vector<std::uint32_t> choices_left_;
  std::vector<StateId> doomed_;
};

/// Searches backwards from `reached`. A state joins when `admits` says so of one of its choices.
template <class Admits>
StateSet search_back(const Mdp& mdp, const Predecessors& predecessors, StateSet reached, Admits admits) {
  std::vector<StateId> queue;
  for (const StateId state : mdp.states()) {
    if (reached[state]) queue.push_back(state);
  }
  StopPoll poll;
  for (std::size_t at = 0; at < queue.size(); ++at) {
    poll.after();
    for (const ChoiceId choice : predecessors.of(queue[at])) {
      const StateId owner = predecessors.owner(choice);
      if (reached[owner] || !admits(owner, choice)) continue;
      reached[owner] = true;
      queue.push_back(owner);
    }
  }
  return reached;
}

StateSet can_reach_surely(const Mdp& mdp, const Predecessors& predecessors, const StateSet& through,
                          const StateSet& goal) {
  Trap trap(mdp, predecessors, through, {}, goal);
  for (StopPoll poll;; poll.after(mdp.transition_count())) {
    StateSet hopeful = search_back(mdp, predecessors, goal, [&](StateId owner, ChoiceId choice) {
      return trap.states()[owner] && trap.choices()[choice];
    });
    if (hopeful == trap.states()) return hopeful;
    for (const StateId state : mdp.states()) {
      if (!hopeful[state]) trap.remove(state);
    }
  }
}

double chance_of(const Mdp& mdp, ChoiceId choice, StateId target) {
  double chance = 0;
  for (const std::size_t transition : mdp.transitions(choice)) {
    if (mdp.target[transition] == target) chance += mdp.probability[transition];
  }
  return chance;
}

}  // namespace

Predecessors::Predecessors(const Mdp& mdp)
    : first_(mdp.state_count() + 1), choices_(mdp.transition_count()), owner_(mdp.choice_count()) {
  for (const StateId target : mdp.target) ++first_[target];
  std::partial_sum(first_.begin(), first_.end(), first_.begin());
  for (const StateId state : mdp.states()) {
    for (const ChoiceId choice : mdp.choices(state)) {
      owner_[choice] = state;
      for (const std::size_t transition : mdp.transitions(choice)) {
        choices_[--first_[mdp.target[transition]]] = choice;
      }
    }
  }
}

EndComponents end_components(const Mdp& mdp, const StateSet& within, const ChoiceSet& usable) {
  const Predecessors predecessors(mdp);
  Trap trap(mdp, predecessors, within, usable, StateSet(mdp.state_count()));
  for (StopPoll poll;; poll.after(mdp.transition_count())) {
    Components components = strong_components(mdp, trap.states(), trap.choices());
    bool is_stable = true;
    for (const StateId state : components.states) {
      for (const ChoiceId choice : mdp.choices(state)) {
        for (const std::size_t transition : mdp.transitions(choice)) {
          if (!trap.choices()[choice]) break;
          if (components.of_state[mdp.target[transition]] == components.of_state[state]) continue;
          trap.remove(choice);
          is_stable = false;
        }
      }
    }
    if (is_stable) return {std::move(components), trap.choices()};
  }
}

StateSet reach_possibly(const Mdp& mdp, const Predecessors& predecessors, const StateSet& through,
                        const StateSet& goal, Direction direction, const ChoiceSet& winning) {
  std::vector<std::uint32_t> needed(mdp.state_count(), 1);
  if (direction == Direction::minimum) {
    for (const StateId state : mdp.states()) needed[state] = mdp.choices(state).size();
  }
  ChoiceSet counted(mdp.choice_count());
  const auto admits = [&](StateId owner, ChoiceId choice) {
    if (!through[owner] || counted[choice]) return false;
    counted[choice] = true;
    return --needed[owner] == 0;
  };
  StateSet reached = goal;
  for (const ChoiceId choice : Indices<ChoiceId>{0, winning.size()}) {
    const StateId owner = predecessors.owner(choice);
    if (winning[choice] && !reached[owner]) reached[owner] = admits(owner, choice);
  }
  return search_back(mdp, predecessors, std::move(reached), admits);
}

StateSet reach_surely(const Mdp& mdp, const Predecessors& predecessors, const StateSet& through,
                      const StateSet& goal, Direction direction) {
  if (direction == Direction::maximum) return can_reach_surely(mdp, predecessors, through, goal);
  const StateSet can_avoid = complement(reach_possibly(mdp, predecessors, through, goal, direction));
  return complement(reach_possibly(mdp, predecessors, complement(goal), can_avoid, Direction::maximum));
}

std::vector<ChoiceId> choices_towards(const Mdp& mdp, const Predecessors& predecessors, const StateSet& goal,
                                      const ChoiceSet& usable) {
  // Keeps sums finite, however small a probability is.
  constexpr double longest_step = 1e200;
  std::vector<ChoiceId> towards(mdp.state_count());
  std::vector<double> distance(mdp.state_count(), std::numeric_limits<double>::infinity());
  using Entry = std::pair<double, StateId>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto relax = [&](StateId state, double so_far) {
    for (const ChoiceId choice : predecessors.of(state)) {
      const StateId owner = predecessors.owner(choice);
      if (goal[owner] || !usable[choice] || distance[owner] <= so_far) continue;
      const double chance = chance_of(mdp, choice, state);
      if (chance == 0) continue;
      const double length = so_far + std::min(1 / chance, longest_step);
      if (length >= distance[owner]) continue;
      distance[owner] = length;
      towards[owner] = choice;
      queue.emplace(length, owner);
    }
  };
  for (const StateId state : mdp.states()) {
    if (goal[state]) relax(state, 0);
  }
  for (StopPoll poll; !queue.empty(); poll.after()) {
    const auto [length, state] = queue.top();
    queue.pop();
    if (length == distance[state]) relax(state, length);
  }
  return towards;
}

}  // namespace assay
