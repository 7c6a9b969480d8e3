#include "assay/mdp/timed.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/error.hpp"
#include "mdp/random_mdps.hpp"

namespace assay {
namespace {

/// Bellman's differential equation by Euler's method.
std::vector<double> integrated(const Problem& problem, const std::vector<double>& rates, double duration,
                               int steps) {
  const Mdp& mdp = *problem.mdp;
  std::vector<double> values = problem.payoff;
  const auto best = [&](StateId state) {
    std::optional<double> found;
    for (const ChoiceId choice : mdp.choices(state)) {
      double sum = problem.reward_of(choice);
      for (const std::size_t at : mdp.transitions(choice))
        sum += mdp.probability[at] * values[mdp.target[at]];
      if (!found || is_better(problem.direction, sum, *found)) found = sum;
    }
    return *found;
  };
  for (int step = 0;; ++step) {
    for (bool moves = true; std::exchange(moves, false);) {
      for (const StateId state : mdp.states()) {
        if (rates[state] > 0 || problem.settled[state]) continue;
        const double before = std::exchange(values[state], best(state));
        moves = moves || std::abs(values[state] - before) > 1e-8;
      }
    }
    if (step == steps) return values;
    std::vector<double> next = values;
    for (const StateId state : mdp.states()) {
      if (!problem.settled[state])
        next[state] += duration / steps * rates[state] * (best(state) - values[state]);
    }
    values = next;
  }
}

TEST(Timed, AgreesWithBellmansDifferentialEquation) {
  constexpr std::size_t size = 6;
  Random random(3);
  int solved = 0;
  for (int round = 0; round < 150; ++round) {
    std::vector<double> rates = random_exit_rates(random, size);
    if (round % 5 == 0) std::ranges::replace(rates, 0.0, 1.0);
    const Mdp mdp = quartered_mdp(random, size, rates);
    Problem problem{.mdp = &mdp, .direction = random_direction(random)};
    for (std::size_t state = 0; state < size; ++state) {
      problem.settled.push_back(random.chance(0.2));
      problem.payoff.push_back(random.chance(0.4) ? 1 : 0);
    }
    for (std::size_t choice = 0; round % 3 > 0 && choice < mdp.choice_count(); ++choice) {
      problem.reward.push_back(static_cast<double>(random.below(3)) - (round % 3 - 1));
    }
    TimedSolution solution;
    try {
      solution = solve_timed(problem, rates, 1.5, 1e-7);
    } catch (const InputError&) {
      continue;
    }
    ++solved;
    const std::vector<double> coarse = integrated(problem, rates, 1.5, 200);
    const std::vector<double> fine = integrated(problem, rates, 1.5, 400);
    for (std::size_t state = 0; state < size; ++state) {
      const double expected = 2 * fine[state] - coarse[state];
      ASSERT_NEAR(solution.lower[state], expected, 2e-4 * (1 + std::abs(expected))) << round;
      ASSERT_LE(solution.lower[state], solution.upper[state]) << round;
      ASSERT_LE(solution.upper[state] - solution.lower[state], 1e-7 * (1 + std::abs(expected))) << round;
    }
  }
  EXPECT_GT(solved, 80);
}

}  // namespace
}  // namespace assay
