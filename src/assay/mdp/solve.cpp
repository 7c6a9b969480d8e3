#include "assay/mdp/solve.hpp"

#include <algorithm>
#include <cmath>

#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

Problem objective_problem(const Objective& objective) {
  return {.mdp = &objective.mdp,
          .direction = objective.direction,
          .settled = objective.settled,
          .payoff = objective.payoff,
          .reward = objective.reward,
          .horizon = objective.horizon,
          .endless = objective.must_settle ? infinity : 0};
}

Bounds signed_mean(const std::vector<Start>& starts, const std::vector<double>& lower,
                   const std::vector<double>& upper) {
  const double error = starts.size() == 1 ? 0 : rounding_error(starts.size());
  Bounds mean;
  for (const auto& [state, chance] : starts) {
    if (chance == 0) continue;
    const double weight = starts.size() == 1 ? 1 : chance;
    mean.lower += weight * lower[state] * (lower[state] < 0 ? 1 + error : 1 - error);
    mean.upper += weight * upper[state] * (upper[state] < 0 ? 1 - error : 1 + error);
  }
  return mean;
}

}  // namespace

bool Problem::is_signed() const {
  const auto is_negative = [](double number) { return number < 0; };
  return std::ranges::any_of(reward, is_negative) || std::ranges::any_of(payoff, is_negative);
}

ChoiceId Solution::choice(StateId state, std::uint32_t time) const {
  if (switches.empty()) return best[state];
  const auto first = switches.begin() + first_switch[state];
  const auto last = switches.begin() + first_switch[state + 1];
  const auto next = std::ranges::upper_bound(first, last, time, {}, &Switch::from_time);
  return next == first ? best[state] : std::prev(next)->choice;
}

Problem property_problem(const Objective& objective) {
  Problem problem = objective_problem(objective);
  if (objective.complemented) negate(problem);
  return problem;
}

void negate(Problem& problem) {
  problem.direction = opposite(problem.direction);
  problem.endless = 1 - problem.endless;
  for (double& payoff : problem.payoff) payoff = 1 - payoff;
}

double rounding_error(const Mdp& mdp) {
  std::size_t longest = 0;
  for (const ChoiceId choice : Indices<ChoiceId>{0, mdp.choice_count()}) {
    longest = std::max(longest, mdp.transitions(choice).size());
  }
  return rounding_error(longest);
}

Bounds mean_over(const std::vector<Start>& starts, const std::vector<double>& lower,
                 const std::vector<double>& upper) {
  if (std::ranges::any_of(starts, [&](const Start& start) { return lower[start.state] < 0; })) {
    return signed_mean(starts, lower, upper);
  }
  MeanBounds mean;
  for (const Start& start : starts) {
    if (start.probability > 0) mean.add(start.probability, lower[start.state], upper[start.state]);
  }
  return starts.size() == 1 ? Bounds{lower[starts[0].state], upper[starts[0].state]} : mean.with_reward(0);
}

Solution solve(const Problem& problem, double precision, Wanted wanted) {
  if (problem.horizon) return solve_bounded(problem, wanted);
  return problem.is_signed() ? solve_signed(problem, precision) : solve_unbounded(problem, precision, wanted);
}

Solution solve(const Objective& objective, double precision) {
  return solve(objective_problem(objective), precision, Wanted::choices_too);
}

Bounds property_value(const Objective& objective, const Solution& solution) {
  const Bounds mean = mean_over(objective.starts, solution.lower, solution.upper);
  if (!objective.complemented) return mean;
  if (mean.lower == mean.upper) return {1 - mean.lower, 1 - mean.lower};
  return {std::nextafter(1 - mean.upper, 0.0), std::nextafter(1 - mean.lower, 1.0)};
}

void set_probabilities(Objective& objective, const std::vector<double>& by_model_transition) {
  for (std::size_t transition = 0; transition < objective.mdp.transition_count(); ++transition) {
    const std::uint32_t origin = objective.model_transition[transition];
    if (origin != Objective::no_transition)
      objective.mdp.probability[transition] = by_model_transition[origin];
  }
}

}  // namespace assay
