#include "assay/learn/product.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace assay {
namespace {

/// By state of `full`: its class, where states that differ only in a past output share one.
std::vector<StateId> lump(const Objective& full, const LabelledModel& labelled) {
  std::map<std::tuple<StateId, std::uint32_t, bool, double, double>, StateId> classes;
  std::vector<StateId> class_of;
  class_of.reserve(full.mdp.state_count());
  for (const StateId state : full.mdp.states()) {
    const StateId shown = full.model_state[state];
    const double reward = full.reward.empty() ? 0 : full.reward[full.mdp.choices(state)[0]];
    const std::tuple key{shown.exists() ? labelled.state[shown] : StateId(), full.formula_state[state],
                         bool{full.settled[state]}, full.payoff[state], reward};
    class_of.push_back(classes.try_emplace(key, classes.size()).first->second);
  }
  return class_of;
}

void copy_choice(const Objective& full, const LabelledModel& labelled, std::span<const StateId> class_of,
                 ChoiceId choice, Objective& lumped) {
  for (const std::size_t transition : full.mdp.transitions(choice)) {
    lumped.mdp.add_transition(class_of[full.mdp.target[transition]], full.mdp.probability[transition]);
    const std::uint32_t shown = full.model_transition[transition];
    lumped.model_transition.push_back(shown == Objective::no_transition ? shown : labelled.edge[shown]);
  }
  lumped.mdp.end_choice();
  const ChoiceId shown = full.model_choice[choice];
  lumped.model_choice.push_back(shown.exists() ? labelled.row[shown] : shown);
  if (!full.reward.empty()) lumped.reward.push_back(full.reward[choice]);
}

void add_rule(const Hypothesis& hypothesis, const Objective& objective, Solution::Switch from,
              Strategy::Memory& memory) {
  Strategy::Rule& rule = memory.rules.emplace_back(from.from_time);
  const ChoiceId row = objective.model_choice[from.choice];
  if (!row.exists()) return;
  const InputId input = hypothesis.input_of(row);
  rule.inputs.push_back(input);
  if (std::ranges::contains(memory.edges, input, [](const auto& edge) { return edge.step.input; })) return;
  for (const std::size_t transition : objective.mdp.transitions(from.choice)) {
    const std::uint32_t edge = objective.model_transition[transition];
    if (edge == Objective::no_transition) continue;
    memory.edges.push_back(
        {{input, hypothesis.edges[edge].output}, MemoryId(objective.mdp.target[transition])});
  }
}

}  // namespace

Objective objective_on(const LabelledModel& labelled, const Query& query, Untried untried) {
  const Objective full = query.objective(labelled.model, untried);
  const std::vector<StateId> class_of = lump(full, labelled);
  Objective lumped{.direction = full.direction,
                   .horizon = full.horizon,
                   .must_settle = full.must_settle,
                   .complemented = full.complemented};
  for (const Start& start : full.starts) lumped.starts.push_back({class_of[start.state], start.probability});
  for (const StateId state : full.mdp.states()) {
    if (class_of[state] < lumped.mdp.state_count()) continue;
    for (const ChoiceId choice : full.mdp.choices(state))
      copy_choice(full, labelled, class_of, choice, lumped);
    lumped.mdp.end_state();
    lumped.settled.push_back(full.settled[state]);
    lumped.payoff.push_back(full.payoff[state]);
    const StateId shown = full.model_state[state];
    lumped.model_state.push_back(shown.exists() ? labelled.state[shown] : shown);
    lumped.formula_state.push_back(full.formula_state[state]);
  }
  return lumped;
}

Objective objective_on(const Hypothesis& hypothesis, const Alphabet& alphabet, const Query& query,
                       std::span<const std::string> labels, Untried untried) {
  return objective_on(labelled_model(hypothesis, alphabet, labels), query, untried);
}

void set_edge_probabilities(Objective& objective, std::span<const double> by_edge) {
  for (std::size_t transition = 0; transition < objective.mdp.transition_count(); ++transition) {
    const std::uint32_t edge = objective.model_transition[transition];
    if (edge != Objective::no_transition) objective.mdp.probability[transition] = by_edge[edge];
  }
}

bool is_finished(const Objective& objective, const Solution& solution, StateId state) {
  // A strategy that keeps a run from its goal has to go on doing so.
  const bool has_to_stay_away = objective.direction == Direction::minimum && objective.horizon;
  return objective.settled[state] || (solution.upper[state] == 0 && !has_to_stay_away);
}

Strategy strategy_of(const Hypothesis& hypothesis, const Alphabet& alphabet, const Objective& objective,
                     const Solution& solution) {
  Strategy strategy{.alphabet = alphabet};
  strategy.start.resize(alphabet.outputs.size());
  for (std::size_t start = 0; start < hypothesis.starts.size(); ++start) {
    strategy.start[hypothesis.starts[start].output] = MemoryId(objective.starts[start].state);
  }
  strategy.memories.resize(objective.mdp.state_count());
  for (const StateId state : objective.mdp.states()) {
    if (is_finished(objective, solution, state) || objective.horizon == 0) continue;
    Strategy::Memory& memory = strategy.memories[state];
    add_rule(hypothesis, objective, {0, solution.best[state]}, memory);
    if (!solution.switches.empty()) {
      for (std::size_t at = solution.first_switch[state]; at < solution.first_switch[state + 1]; ++at) {
        add_rule(hypothesis, objective, solution.switches[at], memory);
      }
    }
    if (objective.horizon) memory.rules.emplace_back(*objective.horizon);
    std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
  }
  return strategy;
}

}  // namespace assay
