#include "assay/learn/design/hunches.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "assay/learn/design/aim.hpp"
#include "assay/learn/influence.hpp"
#include "assay/learn/posterior/dwells.hpp"
#include "assay/learn/posterior/twins.hpp"

namespace assay {
namespace {

/// A row lends in proportion to its samples, up to this many: a thinner one may lack outcomes itself.
constexpr double lending_samples = 50;
/// A better strategy often needs several hunches to be right, so each is drawn this much too often.
constexpr double boldness = 3;
constexpr int borrowings_per_batch = 3;
/// In logs. A twin needs far less evidence to be tried than to be believed.
constexpr double least_twin_odds = -4;
constexpr double least_dwell_odds = -6.5;
/// A hunch must promise this share of the value's scale, and its strategy must put it to the test so often in
/// a run. It gets so many tests.
constexpr double least_promise = 0.02;
constexpr double least_tests_per_run = 0.1;
constexpr double tests_per_hunch = 20;

/// The rows that show one output.
struct Lenders {
  std::vector<std::size_t> rows;
  std::vector<double> cumulative_weight;

  std::size_t draw(Random& random) const {
    const double weight = random.uniform() * cumulative_weight.back();
    return rows[std::ranges::lower_bound(cumulative_weight, weight) - cumulative_weight.begin()];
  }
};

std::vector<Lenders> lenders_by_output(const Hypothesis& hypothesis) {
  std::vector<Lenders> by_output;
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(hypothesis.rows[row])) {
      if (edge.output >= by_output.size()) by_output.resize(edge.output + 1);
      auto& [rows, weights] = by_output[edge.output];
      rows.push_back(row);
      weights.push_back((weights.empty() ? 0 : weights.back()) +
                        std::min<double>(edge.count, lending_samples));
    }
  }
  return by_output;
}

/// That `row` showed only its outcomes if it is like `lender`. Zero unless that has them all, and more.
double chance_of_missing(const Hypothesis& hypothesis, const Hypothesis::Row& row, std::size_t lender) {
  const Hypothesis::Row& lent = hypothesis.rows[lender];
  if (lent.edge_indices().size() <= row.edge_indices().size()) return 0;
  double shown = 0;
  for (const Hypothesis::Edge& own : hypothesis.edges_of(row)) {
    const Hypothesis::Edge* same =
        hypothesis.find_edge(hypothesis.state_of(lender), {hypothesis.input_of(lender), own.output});
    if (same == nullptr) return 0;
    shown += same->count;
  }
  return std::pow(shown / lent.total, row.total);
}

/// Plays the best strategy on `drawn`, if its new rows make that better. Returns how much of `share` it took.
double follow(BatchPlan& plan, const Query& query, const Hypothesis& drawn, const std::vector<bool>& is_new,
              double share) {
  if (!std::ranges::contains(is_new, true)) return 0;
  const Objective objective = objective_on(drawn, plan.alphabet, query);
  const Solution solution = solve(objective, rough_precision);
  const double hoped = property_value(objective, solution).middle();
  // A strategy that is worth infinity would only wait for ever.
  if (std::isinf(hoped)) return 0;
  const Influence found = influence(drawn, objective, solution);
  double tests = 0;
  for (std::size_t row = 0; row < is_new.size(); ++row) tests += is_new[row] ? found.visits[row] : 0;
  if (tests < least_tests_per_run) return 0;

  const Objective known = objective_on(plan.hypothesis, plan.alphabet, query);
  const double gain = hoped - property_value(known, solve(known, rough_precision)).middle();
  if ((query.direction() == Direction::maximum ? gain : -gain) < least_promise * std::max(hoped, 1.0))
    return 0;
  const double taken = std::min(share, tests_per_hunch / tests * found.steps / (plan.size.steps + 1));
  plan.add(strategy_of(drawn, plan.alphabet, objective, solution), found.steps, taken);
  return taken;
}

/// Each row picks another with its commonest output. If that has all its outcomes and more, it may take them
/// on, and the counts with them: the likelier, the more easily it could have missed them.
Hypothesis with_borrowed_outcomes(const Hypothesis& hypothesis, std::span<const Lenders> lenders,
                                  Random& random) {
  Hypothesis drawn{hypothesis.input_count, hypothesis.state_count, hypothesis.starts};
  for (std::size_t index = 0; index < hypothesis.rows.size(); ++index) {
    const Hypothesis::Row& row = hypothesis.rows[index];
    const std::span own = hypothesis.edges_of(row);
    const std::size_t lender =
        own.empty() ? index
                    : lenders[std::ranges::max(own, {}, &Hypothesis::Edge::count).output].draw(random);
    if (!random.chance(boldness * chance_of_missing(hypothesis, row, lender))) {
      drawn.add_row(own, row.refusals);
      continue;
    }
    auto edges = hypothesis.edges_of(hypothesis.rows[lender]) | std::ranges::to<std::vector>();
    for (Hypothesis::Edge& edge : edges) {
      if (const auto same = std::ranges::find(own, edge.output, &Hypothesis::Edge::output);
          same != own.end()) {
        edge = {edge.output, same->to, edge.count + same->count, same->doubt};
      } else if (edge.to == hypothesis.state_of(lender)) {
        edge.to = hypothesis.state_of(index);
      }
    }
    drawn.add_row(edges, row.refusals);
  }
  return drawn;
}

}  // namespace

double follow_hunches(BatchPlan& plan, const Questions& questions, double share) {
  if (questions.queries.empty()) return 0;
  const auto any_query = [&] { return questions.queries[plan.random.below(questions.queries.size())]; };
  const double each = share / (borrowings_per_batch + 1);
  const std::vector<Lenders> lenders = lenders_by_output(plan.hypothesis);
  double taken = 0;
  for (int hunch = 0; hunch < borrowings_per_batch; ++hunch) {
    const Hypothesis drawn = with_borrowed_outcomes(plan.hypothesis, lenders, plan.random);
    std::vector<bool> is_new;
    for (const auto [row, known] : std::views::zip(drawn.rows, plan.hypothesis.rows))
      is_new.push_back(row.total > known.total);
    taken += follow(plan, *any_query(), drawn, is_new, each);
  }
  const DwellTally dwells = tally_dwells(plan.hypothesis, plan.runs);
  const Hypothesis drawn =
      with_twins(with_dwells(plan.hypothesis, dwells, least_dwell_odds), plan.runs, least_twin_odds);
  std::vector<bool> is_new(plan.hypothesis.rows.size());
  is_new.resize(drawn.rows.size(), true);
  return taken + follow(plan, *any_query(), drawn, is_new, each);
}

}  // namespace assay
