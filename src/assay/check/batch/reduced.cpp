#include "assay/check/batch/reduced.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/mdp/graph.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

/// Finds the states whose values the graph decides, and the end components among the others.
class Reduction {
 public:
  Reduction(const Objective& objective, std::span<const std::uint32_t> reward_entry)
      : objective_(objective),
        reward_entry_(reward_entry),
        mdp_(objective.mdp),
        open_(objective.settled),
        value_(objective.payoff),
        kept_(mdp_.choice_count(), true) {
    open_.flip();
    if (objective.horizon) return;
    const Predecessors predecessors(mdp_);
    if (objective.reward.empty() && !objective.must_settle) close_certain(predecessors);
    if (objective.direction == Direction::maximum) {
      close_for_maximum(predecessors);
    } else {
      close_for_minimum(predecessors);
    }
    collapse();
  }

  Reduced equations(std::span<const std::uint32_t> entry) const {
    Reduced result{.direction = objective_.direction, .horizon = objective_.horizon};
    std::vector<StateId> number(mdp_.state_count());
    number_known(result, number);
    const std::vector<std::vector<StateId>> members = number_open(result.known_count, number);
    for (const std::vector<StateId>& states : members) {
      for (const StateId state : states) {
        for (const ChoiceId choice : mdp_.choices(state)) {
          if (kept_[choice]) add_row(result, choice, number, entry);
        }
      }
      result.payoff.push_back(objective_.horizon ? value_[states.front()] : 0);
      result.mdp.end_state();
    }
    for (const Start& start : objective_.starts) {
      result.starts.push_back({number[start.state], start.probability});
    }
    return result;
  }

 private:
  double reward(ChoiceId choice) const { return objective_.reward.empty() ? 0 : objective_.reward[choice]; }

  template <class Test>
  StateSet closed_where(Test test) const {
    StateSet found(mdp_.state_count());
    for (const StateId state : mdp_.states()) found[state] = !open_[state] && test(value_[state]);
    return found;
  }

  /// Gives `value` to the open states whose flag is `wanted`.
  void close(const StateSet& flags, bool wanted, double value) {
    for (const StateId state : mdp_.states()) {
      if (!open_[state] || flags[state] != wanted) continue;
      open_[state] = false;
      value_[state] = value;
    }
  }

  ChoiceSet free_choices() const {
    ChoiceSet free = kept_;
    for (std::size_t choice = 0; choice < free.size(); ++choice) {
      if (reward(ChoiceId(choice)) > 0) free[choice] = false;
    }
    return free;
  }

  void close_certain(const Predecessors& predecessors) {
    const double top = std::ranges::max(value_);
    const StateSet paying = closed_where([](double value) { return value > 0; });
    const StateSet best = closed_where([&](double value) { return value == top; });
    close(reach_possibly(mdp_, predecessors, open_, paying, objective_.direction), false, 0);
    close(reach_surely(mdp_, predecessors, open_, best, objective_.direction), true, top);
  }

  void close_for_maximum(const Predecessors& predecessors) {
    StateSet endless = closed_where([](double value) { return std::isinf(value); });
    const EndComponents ends = end_components(mdp_, open_);
    for (const StateId state : ends.components.states) {
      for (const ChoiceId choice : mdp_.choices(state)) {
        if (ends.stays[choice] && (objective_.must_settle || reward(choice) > 0)) endless[state] = true;
      }
    }
    close(reach_possibly(mdp_, predecessors, open_, endless, Direction::maximum), true, infinity);
  }

  void close_for_minimum(const Predecessors& predecessors) {
    if (!objective_.must_settle) {
      StateSet free(mdp_.state_count());
      const EndComponents ends = end_components(mdp_, open_, free_choices());
      for (const StateId state : ends.components.states) free[state] = true;
      close(free, true, 0);
    }
    const StateSet finite = closed_where([](double value) { return std::isfinite(value); });
    close(reach_surely(mdp_, predecessors, open_, finite, Direction::maximum), false, infinity);
    for (std::size_t choice = 0; choice < kept_.size(); ++choice) {
      for (const std::size_t transition : mdp_.transitions(ChoiceId(choice))) {
        const StateId target = mdp_.target[transition];
        if (!open_[target] && std::isinf(value_[target])) kept_[choice] = false;
      }
    }
  }

  /// Moving about an end component is free, so its states share their value and their ways out.
  void collapse() {
    const EndComponents ends = end_components(mdp_, open_, free_choices());
    merged_ = ends.components;
    for (std::size_t component = 0; component < merged_.count(); ++component) {
      bool has_way_out = false;
      for (const StateId state : merged_[component]) {
        for (const ChoiceId choice : mdp_.choices(state)) {
          kept_[choice] = kept_[choice] && !stays_in(choice, component);
          has_way_out = has_way_out || kept_[choice];
        }
      }
      if (has_way_out) continue;
      for (const StateId state : merged_[component]) {
        open_[state] = false;
        value_[state] = 0;
      }
    }
  }

  bool stays_in(ChoiceId choice, std::size_t component) const {
    for (const std::size_t transition : mdp_.transitions(choice)) {
      if (merged_.of_state[mdp_.target[transition]] != component) return false;
    }
    return true;
  }

  void number_known(Reduced& result, std::vector<StateId>& number) const {
    std::map<double, StateId> by_value;
    for (const StateId state : mdp_.states()) {
      if (open_[state]) continue;
      const auto [known, is_new] = by_value.emplace(value_[state], StateId(by_value.size()));
      number[state] = known->second;
      if (!is_new) continue;
      result.payoff.push_back(value_[state]);
      result.first_loop.push_back(result.mdp.transition_count());
      result.reward.push_back(0);
      if (!reward_entry_.empty()) result.reward_entry.push_back(0);
      result.entry.push_back(0);
      result.mdp.add_transition(known->second, 1);
      result.mdp.end_choice();
      result.mdp.end_state();
    }
    result.known_count = by_value.size();
  }

  std::vector<std::vector<StateId>> number_open(std::size_t first, std::vector<StateId>& number) const {
    std::vector<std::vector<StateId>> members;
    for (const StateId state : mdp_.states()) {
      if (number[state].exists()) continue;
      const bool is_merged = !merged_.of_state.empty() && merged_.of_state[state] != Components::none;
      const auto states = is_merged ? merged_[merged_.of_state[state]] : std::span(&state, 1);
      for (const StateId member : states) number[member] = StateId(first + members.size());
      members.emplace_back(states.begin(), states.end());
    }
    return members;
  }

  void add_row(Reduced& result, ChoiceId choice, const std::vector<StateId>& number,
               std::span<const std::uint32_t> entry) const {
    const StateId owner(result.mdp.state_count());
    const auto is_loop = [&](std::size_t transition) {
      return !objective_.horizon && number[mdp_.target[transition]] == owner;
    };
    const auto add_those = [&](bool loops) {
      for (const std::size_t transition : mdp_.transitions(choice)) {
        if (is_loop(transition) != loops) continue;
        result.mdp.add_transition(number[mdp_.target[transition]], mdp_.probability[transition]);
        result.entry.push_back(entry[objective_.model_transition[transition]]);
      }
    };
    add_those(false);
    // A costly loop and nothing else is never the minimum.
    if (result.mdp.transition_count() == result.mdp.first_transition.back()) return;
    result.first_loop.push_back(result.mdp.transition_count());
    add_those(true);
    result.reward.push_back(reward(choice));
    if (!reward_entry_.empty()) result.reward_entry.push_back(reward_entry_[choice]);
    result.mdp.end_choice();
  }

  const Objective& objective_;
  std::span<const std::uint32_t> reward_entry_;
  const Mdp& mdp_;
  StateSet open_;
  std::vector<double> value_;
  ChoiceSet kept_;
  Components merged_;
};

}  // namespace

Reduced reduce(const Objective& objective, std::span<const std::uint32_t> entry,
               std::span<const std::uint32_t> reward_entry) {
  Reduced equations = Reduction(objective, reward_entry).equations(entry);
  const auto known = static_cast<std::uint32_t>(equations.known_count);
  if (objective.horizon) {
    equations.first_of_component = {known, static_cast<std::uint32_t>(equations.mdp.state_count())};
    return equations;
  }
  StateSet open(equations.mdp.state_count(), true);
  std::vector<StateId> order;
  for (const StateId state : Indices<StateId>{0, known}) {
    open[state] = false;
    order.push_back(state);
  }
  const Components components = strong_components(equations.mdp, open);
  order.insert(order.end(), components.states.begin(), components.states.end());
  for (const std::uint32_t first : components.first) equations.first_of_component.push_back(known + first);
  return reordered(equations, order);
}

Reduced reordered(const Reduced& equations, std::span<const StateId> order) {
  std::vector<StateId> number(order.size());
  for (std::size_t place = 0; place < order.size(); ++place) number[order[place]] = StateId(place);
  Reduced result{.known_count = equations.known_count,
                 .first_of_component = equations.first_of_component,
                 .starts = equations.starts,
                 .direction = equations.direction,
                 .horizon = equations.horizon,
                 .is_recurrent = equations.is_recurrent};
  for (Start& start : result.starts) start.state = number[start.state];
  const Mdp& mdp = equations.mdp;
  for (const StateId state : order) {
    for (const ChoiceId choice : mdp.choices(state)) {
      result.first_loop.push_back(result.mdp.transition_count() + equations.exits(choice).size());
      result.reward.push_back(equations.reward[choice]);
      if (!equations.reward_entry.empty()) result.reward_entry.push_back(equations.reward_entry[choice]);
      for (const std::size_t transition : mdp.transitions(choice)) {
        result.mdp.add_transition(number[mdp.target[transition]], mdp.probability[transition]);
        result.entry.push_back(equations.entry[transition]);
      }
      result.mdp.end_choice();
    }
    result.payoff.push_back(equations.payoff[state]);
    result.mdp.end_state();
  }
  return result;
}

}  // namespace assay
