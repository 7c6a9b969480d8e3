#include "assay/mdp/long_run.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/mdp/solver/problem.hpp"
#include "mdp/random_mdps.hpp"

namespace assay {
namespace {

constexpr std::size_t size = 5;
using Row = std::array<double, size>;

/// From the limit of the policy's matrix, made lazy so that it has one.
Row long_run_of(const Mdp& mdp, const std::vector<ChoiceId>& policy, const std::vector<double>& reward,
                const std::vector<double>& exit_rate) {
  std::array<Row, size> limit{};
  for (const StateId state : mdp.states()) {
    limit[state][state] = 0.5;
    for (const std::size_t at : mdp.transitions(policy[state]))
      limit[state][mdp.target[at]] += mdp.probability[at] / 2;
  }
  for (int doubling = 0; doubling < 16; ++doubling) {
    const auto half = std::exchange(limit, {});
    for (std::size_t at = 0; at < size * size * size; ++at) {
      limit[at / size / size][at % size] +=
          half[at / size / size][at / size % size] * half[at / size % size][at % size];
    }
  }
  Row values{};
  for (std::size_t end = 0; end < size; ++end) {
    double earned = 0;
    double time = 0;
    for (std::size_t state = 0; state < size; ++state) {
      const double rate = exit_rate.empty() ? 1 : exit_rate[state];
      earned += limit[end][state] * reward[policy[state]] / (rate > 0 ? rate : 1);
      time += rate > 0 ? limit[end][state] / rate : 0;
    }
    for (std::size_t from = 0; from < size; ++from) values[from] += limit[from][end] * earned / time;
  }
  return values;
}

TEST(LongRun, AgreesWithTheBestOfAllPolicies) {
  Random random(1);
  int solved = 0;
  for (int round = 0; round < 600; ++round) {
    const std::vector<double> rates =
        round % 2 == 0 ? random_exit_rates(random, size) : std::vector<double>();
    const Mdp mdp = quartered_mdp(random, size, rates);
    const Direction direction = random_direction(random);
    std::vector<double> reward(mdp.choice_count());
    for (double& amount : reward)
      amount = random.chance(0.4) ? 0 : static_cast<double>(random.below(5)) - round % 3 * 2;
    Solution solution;
    try {
      solution = solve_long_run(mdp, reward, direction, 1e-7, rates);
    } catch (const InputError&) {
      ASSERT_FALSE(rates.empty());
      continue;
    }
    ++solved;
    const Row attained = long_run_of(mdp, solution.best, reward, rates);
    Row best = attained;
    for (std::size_t bits = 0; bits < 1U << size; ++bits) {
      std::vector<ChoiceId> policy;
      for (const StateId state : mdp.states())
        policy.push_back(mdp.choices(state)[(bits >> state) % mdp.choices(state).size()]);
      const Row values = long_run_of(mdp, policy, reward, rates);
      for (std::size_t state = 0; state < size; ++state) {
        if (is_better(direction, values[state], best[state])) best[state] = values[state];
      }
    }
    for (std::size_t state = 0; state < size; ++state) {
      ASSERT_LE(solution.lower[state], best[state] + 1e-9) << round;
      ASSERT_GE(solution.upper[state], best[state] - 1e-9) << round;
      ASSERT_LE(solution.upper[state] - solution.lower[state], 1e-5) << round;
      ASSERT_NEAR(attained[state], best[state], 1e-5) << round;
    }
  }
  EXPECT_GT(solved, 400);
}

/// Adding the change in a potential to each reward takes the potential off each total.
TEST(NegativeRewards, GiveTheTotalsOfTheProblemThatTheyWereShapedFrom) {
  Random random(2);
  int narrow = 0;
  for (int round = 0; round < 1000; ++round) {
    const Mdp mdp = quartered_mdp(random, size);
    Problem plain{.mdp = &mdp,
                  .direction = random_direction(random),
                  .payoff = std::vector<double>(size),
                  .endless = infinity};
    std::vector<double> potential;
    for (std::size_t state = 0; state < size; ++state) {
      plain.settled.push_back(random.chance(0.3));
      potential.push_back(plain.settled.back() ? 0 : static_cast<double>(random.below(9)) - 4);
    }
    Problem shaped = plain;
    for (const StateId state : mdp.states()) {
      for (const ChoiceId choice : mdp.choices(state)) {
        double reward = plain.reward.emplace_back(random.below(3)) - potential[state];
        for (const std::size_t at : mdp.transitions(choice))
          reward += mdp.probability[at] * potential[mdp.target[at]];
        shaped.reward.push_back(reward);
      }
    }
    const Solution expected = solve(plain, 1e-12, Wanted::values);
    const Solution found = solve(shaped, 1e-6, Wanted::choices_too);
    for (const StateId state : mdp.states()) {
      ASSERT_LE(found.lower[state], expected.upper[state] - potential[state]) << round;
      ASSERT_GE(found.upper[state], expected.lower[state] - potential[state]) << round;
      narrow +=
          found.lower[state] == found.upper[state] || found.upper[state] - found.lower[state] < 1e-8 ? 1 : 0;
    }
  }
  // The others have cycles whose gains and losses cancel.
  EXPECT_GT(narrow, 4800);
}

}  // namespace
}  // namespace assay
