#include "assay/learn/posterior/refutation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "assay/learn/recurrence.hpp"

namespace assay {
namespace {

constexpr double refuting_precision = 1e-3;
/// The factor by which a strategy is taken to change the odds of an edge that it has at its will.
constexpr double willed_odds = 1000;
/// A counter matters if it gains so many nats on rows whose outcomes differ in value by this share.
constexpr double mattering_gain = 5;
constexpr double mattering_difference = 0.1;

}  // namespace

Refutation::Refutation(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet)
    : hypothesis_(hypothesis), alphabet_(alphabet), unexplained_(unexplained_edges(hypothesis, runs)) {
  Random random(runs.step_count());
  counter_ = find_counter(hypothesis, runs, random);
}

std::vector<Refutation::Possibility> Refutation::possibilities(const Query& query) const {
  std::vector<Possibility> found;
  if (!unexplained_.empty())
    found.emplace_back(value_at_will(query),
                       "The interval is wide because a rare outcome recurs after the same steps, for a cause "
                       "that the model lacks.");
  if (counter_ && can_wait(hypothesis_, query) && does_counter_matter(query))
    found.emplace_back(
        query.direction() == Direction::maximum ? query.greatest_value() : 0,
        "The interval is wide because the system seems to count something that the model does not.");
  return found;
}

/// The best value if strategies could make the unexplained edges nearly certain, or keep from them.
double Refutation::value_at_will(const Query& query) const {
  std::vector<double> values;
  for (const double factor : {willed_odds, 1 / willed_odds}) {
    std::vector<double> chances;
    for (const Hypothesis::Edge& edge : hypothesis_.edges) chances.push_back(edge.count);
    for (const std::size_t edge : unexplained_) chances[edge] *= factor;
    for (const Hypothesis::Row& row : hypothesis_.rows) {
      const std::span own = std::span(chances).subspan(row.first_edge, row.edge_indices().size());
      const double total = std::reduce(own.begin(), own.end());
      for (double& chance : own) chance /= total;
    }
    Objective objective = objective_on(hypothesis_, alphabet_, query);
    set_edge_probabilities(objective, chances);
    values.push_back(property_value(objective, solve(objective, refuting_precision)).middle());
  }
  return query.direction() == Direction::maximum ? std::ranges::max(values) : std::ranges::min(values);
}

bool Refutation::does_counter_matter(const Query& query) const {
  const Objective objective = objective_on(hypothesis_, alphabet_, query);
  const Solution solution = solve(objective, refuting_precision);
  std::vector<bool> matters(hypothesis_.rows.size());
  for (const ChoiceId choice : Indices<ChoiceId>{0, objective.mdp.choice_count()}) {
    double least = HUGE_VAL;
    double most = 0;
    for (const std::size_t transition : objective.mdp.transitions(choice)) {
      least = std::min(least, solution.value(objective.mdp.target[transition]));
      most = std::max(most, solution.value(objective.mdp.target[transition]));
    }
    const ChoiceId row = objective.model_choice[choice];
    if (row.exists() && least < (1 - mattering_difference) * most) matters[row] = true;
  }
  double gain = 0;
  for (std::size_t row = 0; row < matters.size(); ++row) gain += matters[row] ? counter_->gain[row] : 0;
  return gain > mattering_gain;
}

}  // namespace assay
