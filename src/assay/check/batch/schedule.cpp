#include "assay/check/batch/schedule.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <functional>
#include <optional>
#include <queue>

#include "assay/base/stopping.hpp"
#include "assay/mdp/graph.hpp"

namespace assay {
namespace {

/// Elimination may cost as much as this many sweeps; iteration seldom needs fewer.
constexpr std::size_t affordable_sweeps = 100;
/// And this much more where iteration is no alternative.
constexpr std::size_t allowance_for_cycles = 5'000'000;

/// The states of one component in their order of elimination, each with those its row then mentions.
struct Pivot {
  StateId state;
  std::vector<StateId> successors;
};

/// Plays elimination through on the graph of one component.
class Rehearsal {
 public:
  Rehearsal(const Reduced& equations, Indices<StateId> states, std::size_t allowance)
      : states_(states),
        out_(states.size()),
        in_(states.size()),
        is_gone_(states.size()),
        awaits_(states.size()),
        awaited_by_(states.size()),
        allowance_(allowance) {
    const Mdp& mdp = equations.mdp;
    for (const StateId state : states) {
      for (const ChoiceId choice : mdp.choices(state)) {
        for (const std::size_t transition : equations.exits(choice)) {
          allowance_ += affordable_sweeps;
          const StateId target = mdp.target[transition];
          if (target >= states.first) link(state - states.first, target - states.first);
        }
      }
    }
    for (std::uint32_t node = 0; node < states.size(); ++node) queue_.emplace(cost(node), node);
  }

  /// None if it costs too much.
  std::optional<std::vector<Pivot>> pivots() {
    std::vector<Pivot> pivots(states_.size());
    StopPoll poll;
    while (!queue_.empty()) {
      const auto [queued_cost, node] = queue_.top();
      queue_.pop();
      if (is_gone_[node] || queued_cost != cost(node)) continue;
      if (queued_cost > allowance_) return std::nullopt;
      allowance_ -= queued_cost;
      poll.after(1 + queued_cost);
      Pivot& pivot = pivots[node] = {states_[node]};
      for (const std::uint32_t to : out_[node]) pivot.successors.push_back(states_[to]);
      eliminate(node);
    }
    return depth_first(std::move(pivots));
  }

 private:
  using Nodes = boost::unordered_flat_set<std::uint32_t>;
  using Candidate = std::pair<std::size_t, std::uint32_t>;

  std::size_t cost(std::uint32_t node) const { return in_[node].size() * out_[node].size(); }

  /// Any order in which each node follows those it awaits fills in the same. This one keeps a node close to
  /// them, so that their rows are still in the cache. `pivots` is by node.
  std::vector<Pivot> depth_first(std::vector<Pivot> pivots) {
    std::vector<std::uint32_t> ready;
    for (std::uint32_t node = 0; node < pivots.size(); ++node) {
      if (awaited_by_[node] == 0) ready.push_back(node);
    }
    std::vector<Pivot> ordered;
    while (!ready.empty()) {
      const std::uint32_t node = ready.back();
      ready.pop_back();
      ordered.push_back(std::move(pivots[node]));
      for (const std::uint32_t earlier : awaits_[node]) {
        if (--awaited_by_[earlier] == 0) ready.push_back(earlier);
      }
    }
    std::ranges::reverse(ordered);
    return ordered;
  }

  void link(std::uint32_t from, std::uint32_t to) {
    if (from != to && out_[from].insert(to).second) in_[to].insert(from);
  }

  void eliminate(std::uint32_t node) {
    is_gone_[node] = true;
    const Nodes successors = std::move(out_[node]);
    const Nodes predecessors = std::move(in_[node]);
    awaited_by_[node] = successors.size() + predecessors.size();
    for (const std::uint32_t to : successors) {
      in_[to].erase(node);
      awaits_[to].push_back(node);
    }
    for (const std::uint32_t from : predecessors) {
      out_[from].erase(node);
      awaits_[from].push_back(node);
      for (const std::uint32_t to : successors) link(from, to);
    }
    for (const std::uint32_t from : predecessors) queue_.emplace(cost(from), from);
    for (const std::uint32_t to : successors) queue_.emplace(cost(to), to);
  }

  Indices<StateId> states_;
  std::vector<Nodes> out_;
  std::vector<Nodes> in_;
  std::vector<bool> is_gone_;
  std::vector<std::vector<std::uint32_t>> awaits_;  ///< By node: the neighbours eliminated before it.
  std::vector<std::size_t> awaited_by_;             ///< By node: how often it is in those lists.
  std::size_t allowance_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue_;
};

/// Fills in `later` from the pivots, which are in the new order of the states.
void list_later(Schedule& schedule, const std::vector<Pivot>& pivots) {
  std::vector<StateId> number(pivots.size());
  for (std::size_t place = 0; place < pivots.size(); ++place) number[pivots[place].state] = StateId(place);
  for (const Pivot& pivot : pivots) {
    for (const StateId successor : pivot.successors) schedule.later.push_back(number[successor]);
    std::sort(schedule.later.begin() + schedule.first_later.back(), schedule.later.end());
    schedule.first_later.push_back(schedule.later.size());
  }
}

/// A row mentions an earlier state if it leads to it, or to a still earlier one whose row mentions it.
void list_earlier(Schedule& schedule, StateId state, std::size_t first, std::vector<StateId>& listed_for) {
  const Reduced& equations = schedule.equations;
  const std::size_t begin = schedule.earlier.size();
  const auto mention = [&](StateId other) {
    if (other < first || other >= state || listed_for[other] == state) return;
    listed_for[other] = state;
    schedule.earlier.push_back(other);
  };
  for (const ChoiceId choice : equations.mdp.choices(state)) {
    for (const std::size_t transition : equations.exits(choice)) mention(equations.mdp.target[transition]);
  }
  for (std::size_t next = begin; next < schedule.earlier.size(); ++next) {
    for (const std::size_t place : schedule.later_of(schedule.earlier[next])) mention(schedule.later[place]);
  }
  std::sort(schedule.earlier.begin() + begin, schedule.earlier.end());
}

void list_earlier(Schedule& schedule) {
  const Reduced& equations = schedule.equations;
  std::vector<StateId> listed_for(equations.mdp.state_count());
  schedule.first_earlier.resize(equations.known_count + 1, 0);
  for (std::size_t index = 0; index < equations.component_count(); ++index) {
    const Indices<StateId> states = equations.component(index);
    for (const StateId state : states) {
      if (schedule.method[index] != Schedule::Method::iteration) {
        list_earlier(schedule, state, states.first, listed_for);
      }
      schedule.first_earlier.push_back(schedule.earlier.size());
    }
  }
}

/// They head for the best known value where they can. From a strategy that heads away, values underflow
/// and policy iteration advances a few states at a time.
std::vector<ChoiceId> choices_that_settle(const Reduced& equations) {
  const Mdp& mdp = equations.mdp;
  const Predecessors predecessors(mdp);
  const ChoiceSet all(mdp.choice_count(), true);
  std::vector<double> payoffs(equations.payoff.begin(), equations.payoff.begin() + equations.known_count);
  std::ranges::sort(payoffs);
  if (equations.direction == Direction::maximum) std::ranges::reverse(payoffs);
  std::vector<ChoiceId> choices;
  for (const StateId state : mdp.states()) choices.push_back(mdp.choices(state)[0]);
  for (const bool only_best : {false, true}) {
    StateSet goal(mdp.state_count());
    for (std::size_t state = 0; state < equations.known_count; ++state) {
      goal[state] = !only_best || equations.payoff[state] == payoffs.front();
    }
    const std::vector<ChoiceId> found = choices_towards(mdp, predecessors, goal, all);
    for (const StateId state : mdp.states()) {
      if (found[state].exists()) choices[state] = found[state];
    }
  }
  return choices;
}

}  // namespace

Schedule make_schedule(const Reduced& equations) {
  using Method = Schedule::Method;
  if (equations.horizon) return {.equations = equations, .method = {Method::iteration}};
  Schedule schedule;
  std::vector<Pivot> pivots;
  for (const StateId state : Indices<StateId>{0, equations.known_count}) pivots.push_back({state});
  for (std::size_t index = 0; index < equations.component_count(); ++index) {
    const Indices<StateId> states = equations.component(index);
    const bool recurs = !equations.is_recurrent.empty() && equations.is_recurrent[index];
    auto found = states.size() == 1 && !recurs
                     ? std::nullopt
                     : Rehearsal(equations, states, recurs ? allowance_for_cycles : 0).pivots();
    if (found) {
      schedule.method.push_back(recurs ? Method::cycle : Method::elimination);
      std::ranges::move(*found, std::back_inserter(pivots));
    } else {
      schedule.method.push_back(states.size() == 1 ? Method::direct : Method::iteration);
      for (const StateId state : states) pivots.push_back({state});
    }
  }
  std::vector<StateId> order(pivots.size());
  std::ranges::transform(pivots, order.begin(), &Pivot::state);
  schedule.equations = reordered(equations, order);
  list_later(schedule, pivots);
  list_earlier(schedule);
  schedule.first_guess = choices_that_settle(schedule.equations);
  return schedule;
}

}  // namespace assay
