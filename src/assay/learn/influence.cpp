#include "assay/learn/influence.hpp"

#include <algorithm>
#include <cmath>

#include "assay/learn/product.hpp"
#include "assay/mdp/occupancy.hpp"

namespace assay {

Influence influence(const Hypothesis& hypothesis, const Objective& objective, const Solution& solution) {
  constexpr std::uint32_t longest_run = 1000;
  const Mdp& mdp = objective.mdp;
  const auto policy = [&](StateId state, std::uint32_t time) {
    if (is_finished(objective, solution, state)) return ChoiceId();
    const ChoiceId choice = solution.choice(state, time);
    return objective.model_choice[choice].exists() ? choice : ChoiceId();
  };
  const Occupancy occupancy = occupancy_of(mdp, objective.starts, policy,
                                           std::min(longest_run, objective.horizon.value_or(longest_run)));
  const Gradient gradient =
      gradient_of(mdp, objective.starts, occupancy, objective.reward, [&](StateId state, std::uint32_t time) {
        return time == objective.horizon ? objective.payoff[state] : solution.value(state);
      });

  Influence found{.visits = std::vector<double>(hypothesis.rows.size()),
                  .steps = 1 + occupancy.steps,
                  .value = gradient.value,
                  .settling_load = std::vector<double>(hypothesis.rows.size())};
  std::vector<double> slope(hypothesis.edges.size());
  std::vector<double> chance(hypothesis.edges.size());
  for (const ChoiceId choice : Indices<ChoiceId>{0, mdp.choice_count()}) {
    if (occupancy.visits[choice] == 0) continue;
    found.visits[objective.model_choice[choice]] += occupancy.visits[choice];
    bool settles = false;
    for (const std::size_t transition : mdp.transitions(choice)) {
      const std::uint32_t edge = objective.model_transition[transition];
      if (edge == Objective::no_transition) continue;
      slope[edge] += gradient.by_transition[transition];
      chance[edge] = mdp.probability[transition];
      settles = settles || objective.settled[mdp.target[transition]];
    }
    const Hypothesis::Row& row = hypothesis.rows[objective.model_choice[choice]];
    if (settles && row.edge_indices().size() > 1)
      found.settling_load[objective.model_choice[choice]] += occupancy.visits[choice] / (row.total + 1);
  }
  for (const Hypothesis::Row& row : hypothesis.rows) {
    double mean = 0;
    double variance = 0;
    for (const std::size_t edge : row.edge_indices()) mean += chance[edge] * slope[edge];
    for (const std::size_t edge : row.edge_indices())
      variance += chance[edge] * (slope[edge] - mean) * (slope[edge] - mean);
    double kept = 0;
    double own_mean = 0;
    for (const std::size_t edge : row.edge_indices()) {
      kept += chance[edge];
      own_mean += slope[edge] * hypothesis.edges[edge].count / row.total;
    }
    if (std::isfinite(variance)) found.shift += kept * own_mean - mean;
    // No small change of a probability moves an infinite value.
    found.variance.push_back(std::isfinite(variance) ? variance : 0);
  }
  return found;
}

double total_variance(const Hypothesis& hypothesis, const Influence& influence) {
  double total = 0;
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    total += influence.variance[row] / (hypothesis.rows[row].total + 1);
  }
  return total;
}

}  // namespace assay
