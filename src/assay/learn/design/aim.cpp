#include "assay/learn/design/aim.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "assay/learn/influence.hpp"
#include "assay/stats/sampling/simplex.hpp"

namespace assay {
namespace {

/// Jeffreys's prior, on the outcomes that a row has shown.
constexpr double pseudocount = 0.5;
/// A value this well known, as a share of its scale, gains little from more samples.
constexpr double settled_deviation = 1e-3;
constexpr double trusted_sightings = 8;
/// Queries get this much in equal shares, and the rest by their deviations. One whose goal has not been seen
/// counts as having this deviation.
constexpr double equal_share = 0.3;
constexpr double unseen_deviation = 0.1;
/// The strategies get at least the first of these shares, and the tour the second. It gets all the rest once
/// it gains this many times as much.
constexpr double strategy_share = 0.45;
constexpr double least_tour_share = 0.12;
constexpr double telling_advantage = 1.3;

/// What experiments can do for one query.
struct Aim {
  struct Attempt {
    Strategy strategy;
    double run_steps = 1;
  };

  /// The best strategy of each draw. None if the goal has not been seen, the reset decides the query, or its
  /// value is infinite.
  std::vector<Attempt> attempts;
  /// The standard deviation of the value, as a share of its scale.
  double deviation = 0;
  /// By row: the weight with which a tour lowers `deviation`.
  std::vector<double> weight;
  /// By row: its share of the steps of each attempt, added up.
  std::vector<double> frequency;
  std::vector<std::uint32_t> goals;
  /// Below 1 while those have been seen seldom.
  double trust = 1;
};

std::vector<std::uint32_t> goals_of(const Objective& objective) {
  std::vector<std::uint32_t> goals;
  for (const auto [edge, to] : std::views::zip(objective.model_transition, objective.mdp.target)) {
    if (edge == Objective::no_transition || !objective.settled[to]) continue;
    if ((objective.payoff[to] > 0) == (objective.direction == Direction::maximum)) goals.push_back(edge);
  }
  std::ranges::sort(goals);
  goals.erase(std::ranges::unique(goals).begin(), goals.end());
  return goals;
}

/// By draw, then edge: probabilities from each row's own posterior.
std::vector<std::vector<double>> draw_rows(const Hypothesis& hypothesis, std::size_t draws, Random& random) {
  std::vector drawn(draws, std::vector<double>(hypothesis.edges.size(), 1));
  for (std::vector<double>& chances : drawn) {
    for (const Hypothesis::Row& row : hypothesis.rows) {
      if (row.edge_indices().size() < 2) continue;
      for (const std::size_t edge : row.edge_indices())
        chances[edge] = hypothesis.edges[edge].count + pseudocount;
      const std::span shares = std::span(chances).subspan(row.first_edge, row.edge_indices().size());
      draw_shares(shares, random, shares);
    }
  }
  return drawn;
}

/// A value of 1 has no variance, however few samples it rests on. So the rows that settle the query count as
/// if one more sample of each had lost it.
void allow_for_unseen(const Hypothesis& hypothesis, Influence& found) {
  const double all = std::reduce(found.settling_load.begin(), found.settling_load.end());
  for (const auto [row, variance, load] :
       std::views::zip(hypothesis.rows, found.variance, found.settling_load))
    variance += all * load * (row.total + 1);
}

Aim aim_of(const Query& query, const Hypothesis& hypothesis, const Alphabet& alphabet,
           std::span<const std::vector<double>> drawn, bool doubts_graph) {
  Objective objective = objective_on(hypothesis, alphabet, query);
  Aim aim{.weight = std::vector<double>(hypothesis.rows.size()),
          .frequency = std::vector<double>(hypothesis.rows.size()),
          .goals = goals_of(objective)};
  double sightings = 0;
  for (const std::uint32_t edge : aim.goals) sightings += hypothesis.edges[edge].count;
  if (sightings > 0) aim.trust = std::min(sightings / trusted_sightings, 1.0);
  double variance = 0;
  double scale = 1;
  for (const std::vector<double>& chances : drawn) {
    set_edge_probabilities(objective, chances);
    const Solution solution = solve(objective, rough_precision);
    Influence found = influence(hypothesis, objective, solution);
    const double value = property_value(objective, solution).lower;
    // A strategy that is worth infinity would only wait for ever.
    if (found.steps == 1 || std::isinf(value)) continue;
    aim.attempts.push_back({strategy_of(hypothesis, alphabet, objective, solution), found.steps});
    if (doubts_graph) allow_for_unseen(hypothesis, found);
    variance += total_variance(hypothesis, found) / drawn.size();
    scale = std::max(scale, value);
    for (const auto [weight, own] : std::views::zip(aim.weight, found.variance)) weight += own;
    for (const auto [frequency, visits] : std::views::zip(aim.frequency, found.visits))
      frequency += visits / found.steps;
  }
  aim.deviation = std::sqrt(variance) / scale + settled_deviation;
  for (double& weight : aim.weight) weight /= scale * scale * aim.deviation;
  if (aim.attempts.empty()) aim.deviation = unseen_deviation;
  return aim;
}

/// The share that goes to a tour that gains `advantage` times as much as the strategies.
double tour_share(double advantage) {
  return std::lerp(least_tour_share, 1 - strategy_share,
                   std::clamp((advantage - 1) / (telling_advantage - 1), 0.0, 1.0));
}

}  // namespace

Aimed aim_at(BatchPlan& plan, const Questions& questions, double share, const AimStyle& style) {
  if (questions.queries.empty()) return {};
  const Hypothesis& hypothesis = plan.hypothesis;
  const auto drawn = draw_rows(hypothesis, style.draws, plan.random);
  std::vector<Aim> aims;
  double deviations = 0;
  for (const auto& query : questions.queries)
    deviations +=
        aims.emplace_back(aim_of(*query, hypothesis, plan.alphabet, drawn, style.doubts_graph)).deviation;

  Aimed aimed;
  std::vector<double> attempt_shares;
  std::vector<double> weights(hypothesis.rows.size());
  std::vector<double> frequencies(hypothesis.rows.size());
  for (const Aim& aim : aims) {
    const double trust = style.doubts_graph ? aim.trust : 1;
    const double each = attempt_shares.emplace_back(
        trust * share * std::lerp(aim.deviation / deviations, 1.0 / aims.size(), equal_share) / drawn.size());
    aimed.share += each * aim.attempts.size();
    aimed.goals.append_range(aim.goals);
    for (std::size_t row = 0; row < weights.size(); ++row) {
      weights[row] += aim.weight[row];
      frequencies[row] += each * aim.frequency[row];
    }
  }
  if (aimed.share > 0) {
    for (double& frequency : frequencies) frequency /= aimed.share;
  }
  aimed.frequencies = frequencies;
  const auto add_attempts = [&](double part) {
    for (const auto [aim, each] : std::views::zip(aims, attempt_shares)) {
      for (auto& [strategy, run_steps] : aim.attempts) plan.add(std::move(strategy), run_steps, part * each);
    }
  };
  if (std::ranges::max(weights) == 0) {
    add_attempts(strategy_share);
    aimed.share *= strategy_share;
    return aimed;
  }

  const Wants wants = wanting_precision(hypothesis, std::move(weights));
  double toured = 1 - strategy_share;
  const double steps = toured * aimed.share * plan.size.steps;
  const Tour tour = plan_tour(hypothesis, wants, steps, style.gait);
  if (style.doubts_graph) {
    toured = tour_share(wants.earned(tour.frequency, steps) / wants.earned(frequencies, steps));
  }
  add_attempts(1 - toured);
  plan.add(tour, style.gait, toured * aimed.share);
  return aimed;
}

}  // namespace assay
