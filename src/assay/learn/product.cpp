#include "assay/learn/product.hpp"

#include <algorithm>
#include <map>

#include "assay/check/evaluator.hpp"
#include "assay/language/built_in_labels.hpp"
#include "assay/learn/lettered.hpp"

namespace assay {
namespace {

/// A choice for each row and a transition for each edge, under their own numbers.
Mealy as_mealy(const Hypothesis& hypothesis) {
  Mealy mealy;
  for (const StateId state : hypothesis.states()) {
    for (const InputId input : hypothesis.inputs()) {
      const Hypothesis::Row& row = hypothesis.row(state, input);
      ASSAY_ASSERT(row.total == 0 || row.first_edge == mealy.graph.transition_count());
      for (const Hypothesis::Edge& edge : hypothesis.edges_of(row))
        mealy.graph.add_transition(edge.to, static_cast<double>(edge.count) / row.total);
      mealy.graph.end_choice();
      mealy.input.push_back(input);
      mealy.is_refused.push_back(row.is_disabled());
    }
    mealy.graph.end_state();
  }
  return mealy;
}

std::vector<Start> observed_starts(const Hypothesis& hypothesis) {
  double runs = 0;
  for (const Hypothesis::Edge& start : hypothesis.starts) runs += start.count;
  std::vector<Start> starts;
  for (const Hypothesis::Edge& start : hypothesis.starts) starts.push_back({start.to, start.count / runs});
  return starts;
}

StateId add_state_showing(OutputId output, Model& model) {
  model.mdp.add_transition(StateId(model.output.size()), 1);
  model.mdp.end_choice();
  model.mdp.end_state();
  model.input.emplace_back();
  model.output.push_back(output);
  return model.mdp.target.back();
}

/// A model with a state for each output, which is all that most formulas read.
Model show_outputs(const Hypothesis& hypothesis, const Alphabet& alphabet, Mealy& mealy) {
  Model model{.alphabet = alphabet};
  std::vector<StateId> showing(alphabet.outputs.size());
  const auto show = [&](OutputId output) {
    if (!showing[output].exists()) showing[output] = add_state_showing(output, model);
    return showing[output];
  };
  for (const Hypothesis::Edge& start : hypothesis.starts) mealy.shown_at_start.push_back(show(start.output));
  for (const Hypothesis::Edge& edge : hypothesis.edges) mealy.shown.push_back(show(edge.output));
  return model;
}

/// The model that users see, for formulas that look at more than the output.
Model show_states(const Hypothesis& hypothesis, const Alphabet& alphabet, Mealy& mealy) {
  LabelledModel labelled = labelled_model(hypothesis, alphabet);
  for (const Start& start : labelled.model.starts) mealy.shown_at_start.push_back(start.state);
  mealy.shown.resize(hypothesis.edges.size());
  for (std::size_t transition = 0; transition < labelled.edge.size(); ++transition) {
    if (labelled.edge[transition] != LabelledModel::no_edge)
      mealy.shown[labelled.edge[transition]] = labelled.model.mdp.target[transition];
  }
  return std::move(labelled.model);
}

}  // namespace

bool reads_states(const Query& query) {
  return query.has_nested_operators() || std::ranges::any_of(query.labels(), is_built_in_label);
}

Objective objective_on(const Hypothesis& hypothesis, const Alphabet& alphabet, const Query& query,
                       Untried untried) {
  Mealy mealy = as_mealy(hypothesis);
  const Model shown = (reads_states(query) ? show_states : show_outputs)(hypothesis, alphabet, mealy);
  return make_objective(apply_operator(query.compiled(), shown, untried), observed_starts(hypothesis),
                        &mealy);
}

Objective objective_by_letters(const Hypothesis& hypothesis, const Alphabet& alphabet,
                               const Compiled& compiled, std::span<const Letter> letters, Untried untried) {
  Mealy mealy = as_mealy(hypothesis);
  Model shown{.alphabet = alphabet};
  Labelling labelling{std::vector<StateSet>(compiled.formula.atoms.size())};
  std::map<std::pair<OutputId, Letter>, StateId> showing;
  auto letter = letters.begin();
  const auto show = [&](OutputId output) {
    const auto [known, is_new] = showing.try_emplace({output, *letter++});
    if (!is_new) return known->second;
    for (std::size_t atom = 0; atom < labelling.atoms.size(); ++atom)
      labelling.atoms[atom].push_back(((known->first.second >> atom) & 1U) != 0);
    return known->second = add_state_showing(output, shown);
  };
  for (const Hypothesis::Edge& start : hypothesis.starts) mealy.shown_at_start.push_back(show(start.output));
  for (const Hypothesis::Edge& edge : hypothesis.edges) mealy.shown.push_back(show(edge.output));
  return make_objective({compiled, shown, std::move(labelling), untried}, observed_starts(hypothesis),
                        &mealy);
}

Interface interface_of(const Hypothesis& hypothesis, const Product& product) {
  return {.input =
              [&](ChoiceId choice) {
                const ChoiceId row = product.model_choice[choice];
                return row.exists() ? hypothesis.input_of(row) : InputId();
              },
          .output =
              [&](std::size_t transition) {
                const std::uint32_t edge = product.model_transition[transition];
                return edge == Product::no_transition ? OutputId() : hypothesis.edges[edge].output;
              },
          .first_output = [&](std::size_t start) { return hypothesis.starts[start].output; }};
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
  const auto rules = [&](StateId state) {
    const bool has_input = objective.model_choice[solution.best[state]].exists();
    return has_input && !is_finished(objective, solution, state)
               ? rules_of(solution, state, objective.horizon)
               : std::vector<ChoiceRule>();
  };
  Strategy strategy =
      assemble_strategy(objective.mdp, objective.starts, interface_of(hypothesis, objective), rules).strategy;
  strategy.alphabet = alphabet;
  strategy.recovery.clear();
  return strategy;
}

}  // namespace assay
