#include "assay/learn/posterior/estimation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "assay/learn/influence.hpp"
#include "assay/learn/posterior/following_runs.hpp"
#include "assay/learn/posterior/hedging.hpp"
#include "assay/learn/posterior/refutation.hpp"
#include "assay/mdp/graph.hpp"

namespace assay {
namespace {

constexpr double precision = 1e-4;
/// The interval reaches this many times the draws' optimism further, against the direction of the optimum.
constexpr double bias_allowance = 1.2;
/// Rows that are pooled may differ a little, so the variance that the interval allows for is this much that
/// of rows on their own.
constexpr double unpooled_share = 0.35;
/// For the same reason it reaches this share of their half-width beyond the value that they give on their
/// own.
constexpr double own_reach = 0.75;
/// The pooled draws allow for unseen outcomes too, so the rule of three counts only by this share.
constexpr double unseen_allowance = 0.5;
/// A state is taken for a trap once each of its inputs has failed so often to lead out.
constexpr std::uint64_t trapping_total = 100;
/// Enough to break near-ties in favour of rows with more samples.
constexpr double caution = 0.5;

double value_of(const Objective& objective) {
  return property_value(objective, solve(objective, precision)).middle();
}

double mean_at_start(const Objective& objective, const Solution& solution) {
  double mean = 0;
  for (const Start& start : objective.starts) mean += start.probability * solution.value(start.state);
  return mean;
}

/// The variance that comes from not knowing how often each reset happens.
double start_variance(const Hypothesis& hypothesis, const Objective& objective, const Solution& solution) {
  double runs = 0;
  const double mean = mean_at_start(objective, solution);
  double variance = 0;
  for (const Hypothesis::Edge& start : hypothesis.starts) runs += start.count;
  for (const Start& start : objective.starts) {
    variance += start.probability * std::pow(solution.value(start.state) - mean, 2);
  }
  return std::isfinite(variance) ? variance / runs : 0;
}

/// How much of a run could go to an outcome never seen, per nat of surprise: the rule of three, for the row
/// that the strategy leans on most, or for all those that settle the query by chance, which it picked for
/// having shown nothing worse. Where no strategy has shown anything, any row could be the one, and a
/// strategy might try it at each step: up to the horizon, or else for as long as runs have been.
double unseen_share(const Hypothesis& hypothesis, const Objective& objective, const Influence& found) {
  double runs = 1;
  for (const Hypothesis::Edge& start : hypothesis.starts) runs += start.count;
  double share = std::max(1 / runs, std::reduce(found.settling_load.begin(), found.settling_load.end()));
  std::vector<double> totals;
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    if (hypothesis.rows[row].total == 0) continue;
    totals.push_back(hypothesis.rows[row].total + 1);
    share = std::max(share, found.visits[row] / totals.back());
  }
  if (found.steps > 1 || totals.empty()) return unseen_allowance * share;
  const auto is_settled = [&](const Start& start) -> bool { return objective.settled[start.state]; };
  if (std::ranges::all_of(objective.starts, is_settled)) return share;
  std::ranges::sort(totals);
  const double mean_run = (std::reduce(totals.begin(), totals.end()) - totals.size()) / (runs - 1);
  return std::max(share, (objective.horizon ? *objective.horizon : mean_run) / totals[totals.size() / 2]);
}

/// What samples leave open about the value of one strategy, with no help from other rows.
struct SamplingError {
  double spread = 0;  ///< The half-width by the delta method.
  double resets = 0;  ///< The same, from not knowing how often each reset happens.
  double unseen = 0;  ///< The share of the runs that could go to an outcome never seen.
  double shift = 0;   ///< Of the query's value, from the pooled probabilities to the frequencies.
  double regret = 0;  ///< How far the strategy falls short of the best.
};

SamplingError sampling_error(const Hypothesis& hypothesis, const Objective& objective,
                             const Solution& solution, const Influence& found, double confidence) {
  const double reach = normal_reach(confidence);
  return {reach * std::sqrt(total_variance(hypothesis, found)),
          reach * std::sqrt(start_variance(hypothesis, objective, solution)),
          -std::log(1 - confidence) * unseen_share(hypothesis, objective, found),
          objective.complemented ? -found.shift : found.shift};
}

/// Of the best strategy and of a cautious one: that may tie with it on better-known rows, and then pins the
/// value down more tightly.
std::array<SamplingError, 2> sampling_errors(const Hypothesis& hypothesis, const Objective& objective,
                                             const Solution& solution, const Objective& cautious,
                                             double confidence) {
  const Influence best = influence(hypothesis, objective, solution);
  // The two objectives differ in their settled states, but not in the choices of the others.
  Solution wary = solve(cautious, precision);
  wary.lower = solution.lower;
  wary.upper = solution.upper;
  const Influence safe = influence(hypothesis, objective, wary);
  std::array errors{sampling_error(hypothesis, objective, solution, best, confidence),
                    sampling_error(hypothesis, objective, solution, safe, confidence)};
  errors[1].regret = std::abs(safe.value - best.value);
  return errors;
}

/// What a run stands to lose (`side` -1) or to gain (1) by an unseen outcome.
double stake_of(const Query& query, double value, double side) {
  if (query.is_reward()) return std::isinf(value) ? 1 : std::max(value, 1.0);
  return std::clamp(side > 0 ? 1 - value : value, 0.0, 1.0);
}

/// A bound on the chance that so many steps take a misplaced edge, if they are like those of the runs.
double chance_of_straying(const Hypothesis& hypothesis, double steps) {
  double all = 1;
  double strays = 0;
  for (const Hypothesis::Edge& edge : hypothesis.edges) {
    all += edge.count;
    strays += edge.doubt * edge.count;
  }
  return std::min(steps * strays / all, 1.0);
}

double worst_payoff(const Objective& plain, const Solution& solution) {
  if (plain.direction == Direction::maximum) return 0;
  return plain.reward.empty() ? 1 : mean_at_start(plain, solution);
}

/// What the objective is worth if every fallback is the worst there is. The plain value would not do: where
/// thin rows have lifted it, it would make their failure look harmless.
double sure_value(const Hypothesis& hypothesis, const RowDraws& rows, const Objective& plain,
                  const Solution& solution) {
  const Hedged harsh(hypothesis, rows, plain, solution, {worst_payoff(plain, solution)});
  return mean_at_start(plain, solve(harsh.objective(), precision));
}

/// Whether some states never settle, and each of them has a row too thin to show that there is no way out.
bool has_only_thin_traps(const Hypothesis& hypothesis, const Objective& objective) {
  const Mdp& mdp = objective.mdp;
  const StateSet settles = reach_possibly(mdp, Predecessors(mdp), StateSet(mdp.state_count(), true),
                                          objective.settled, Direction::maximum);
  bool has_traps = false;
  for (const StateId state : mdp.states()) {
    if (settles[state]) continue;
    has_traps = true;
    const auto is_known = [&](const Hypothesis::Row& row) {
      return row.is_disabled() || row.total >= trapping_total;
    };
    const StateId trap = objective.model_state[state];
    if (trap.exists() && std::ranges::all_of(hypothesis.rows_of(trap), is_known)) return false;
  }
  return has_traps;
}

/// Zero if both are infinite.
double excess(double larger, double smaller) {
  return larger > smaller ? larger - smaller : 0;
}

/// Widens the bounds by what untried inputs could do, and keeps them to what the query can be worth.
ValueEstimate with_untried(ValueEstimate estimate, const Hypothesis& hypothesis,
                           const LabelledModel& labelled, const Query& query) {
  if (labelled.model.unknown.exists()) {
    const double tried = value_of(objective_on(hypothesis, labelled.model.alphabet, query));
    const double lowest = value_of(objective_on(hypothesis, labelled.model.alphabet, query, Untried::lowest));
    const double above =
        excess(value_of(objective_on(hypothesis, labelled.model.alphabet, query, Untried::highest)), tried);
    const double below = excess(tried, lowest);
    const double value = estimate.value;
    if (std::isinf(value) || std::isinf(below)) {
      estimate.lower = std::min(estimate.lower, lowest);
    } else {
      estimate.lower = value - std::hypot(value - estimate.lower, below);
    }
    estimate.upper = value + std::hypot(excess(estimate.upper, value), above);
    estimate.untried_width = above + below;
  }
  estimate.value = std::clamp(estimate.value, 0.0, query.greatest_value());
  estimate.lower = std::max(estimate.lower, 0.0);
  estimate.upper = std::min(estimate.upper, query.greatest_value());
  return estimate;
}

}  // namespace

double normal_reach(double confidence) {
  double low = 0;
  double high = 10;
  while (high - low > 1e-6) {
    const double middle = (low + high) / 2;
    (std::erf(middle / std::sqrt(2.0)) < confidence ? low : high) = middle;
  }
  return high;
}

ValueEstimate estimate_value(const Hypothesis& hypothesis, const LabelledModel& labelled,
                             const RowDraws& rows, const Query& query, double confidence,
                             const RunStore* runs) {
  Objective plain = objective_on(hypothesis, labelled.model.alphabet, query);
  set_edge_probabilities(plain, rows.mean);
  const Solution plain_solution = solve(plain, precision);
  const double anchor = sure_value(hypothesis, rows, plain, plain_solution);
  const Hedged hedged(hypothesis, rows, plain, plain_solution, {anchor});
  const Solution solution = solve(hedged.objective(), precision);

  std::vector<double> values = hedged.values();
  std::ranges::sort(values);
  // On average, the draw with index i has (i + 1) / (n + 1) of the posterior below it.
  const auto tail = static_cast<std::size_t>(std::max((1 - confidence) / 2 * (values.size() + 1) - 1, 0.0));
  const double median = values[values.size() / 2];
  const double wary = property_value(hedged.objective(), solution).middle();
  const double trusting = property_value(plain, plain_solution).middle();
  if (std::isinf(wary)) {
    const double least = has_only_thin_traps(hypothesis, plain) ? 0 : std::min(trusting, values[tail]);
    return with_untried({wary, least, wary}, hypothesis, labelled, query);
  }

  // Each draw has its own best strategy, so the median lies beyond the value of the one best on average.
  const double sign = sign_of(query);
  const double optimism = std::max(sign * (median - wary), 0.0);
  // The bootstrap takes that optimism for the bias of an optimum.
  const double value = optimism > 0 ? wary - sign * optimism : median;
  const Hedged cautious(hypothesis, rows, plain, plain_solution, {anchor, caution});
  const auto errors =
      sampling_errors(hypothesis, hedged.objective(), solution, cautious.objective(), confidence);
  const double sure = plain.complemented ? 1 - anchor : anchor;
  // With no deadline, a strategy on the true graph could wait for a better chance than one that strays.
  const double control =
      can_wait(hypothesis, query)
          ? chance_of_straying(hypothesis, influence(hypothesis, hedged.objective(), solution).steps - 1)
          : 0;
  const auto bound = [&](double side, double quantile) {
    const double pooled = std::max(side * (quantile - value), 0.0);
    double reach = HUGE_VAL;
    for (const auto& [spread, resets, unseen, shift, regret] : errors) {
      const double blend = std::sqrt(std::lerp(pooled * pooled, spread * spread, unpooled_share));
      reach = std::min(
          reach,
          regret + std::hypot(std::max({pooled, blend, side * (wary + shift - value) + own_reach * spread}),
                              resets, unseen * stake_of(query, value, side)));
    }
    if (side != sign) reach += bias_allowance * optimism;
    // The gap between taking thin rows at their word and not doing so stands for doubt about the graph.
    const double doubt =
        std::max(std::abs(trusting - wary), side == sign || std::isinf(sure) ? 0 : std::abs(sure - wary));
    const double unreached = side == sign ? control * stake_of(query, value, side) : 0;
    // With three arguments, libstdc++ makes NaN of an infinite one.
    return value + side * std::hypot(reach, std::hypot(doubt, unreached));
  };
  ValueEstimate estimate{value, bound(-1, values[tail]), bound(1, values[values.size() - 1 - tail])};
  if (runs != nullptr) {
    estimate =
        following_runs(estimate, trusting, residual_of(hypothesis, *runs, plain, plain_solution),
                       hypothesis.input_count > 1 ? sign : 0, !query.is_reward(), normal_reach(confidence));
  }
  return with_untried(estimate, hypothesis, labelled, query);
}

Solution wary_solution(const Hypothesis& hypothesis, const LabelledModel& labelled, const RowDraws& rows,
                       Objective objective) {
  Solution solution = solve(objective);
  // Without a horizon, any chance of a fallback would put a strategy off the loops that it needs.
  if (!objective.horizon) return solution;
  for (StateId& state : objective.model_state) state = state.exists() ? labelled.state[state] : state;
  for (ChoiceId& choice : objective.model_choice) choice = choice.exists() ? labelled.row[choice] : choice;
  for (std::uint32_t& edge : objective.model_transition)
    edge = edge == Objective::no_transition ? edge : labelled.edge[edge];
  const Hedge harsh{.anchor = worst_payoff(objective, solution), .ends_run = true};
  return solve(Hedged(hypothesis, rows, objective, solution, harsh).objective());
}

ValueEstimate rough_value(const Hypothesis& hypothesis, const LabelledModel& labelled, const Query& query,
                          double confidence) {
  const Objective objective = objective_on(hypothesis, labelled.model.alphabet, query);
  const Solution solution = solve(objective, precision);
  const double value = property_value(objective, solution).middle();
  const SamplingError error =
      sampling_error(hypothesis, objective, solution, influence(hypothesis, objective, solution), confidence);
  const auto bound = [&](double side) {
    return value + side * std::hypot(error.spread, error.resets, error.unseen * stake_of(query, value, side));
  };
  return with_untried({value, bound(-1), bound(1)}, hypothesis, labelled, query);
}

}  // namespace assay
