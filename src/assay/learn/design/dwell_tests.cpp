#include "assay/learn/design/dwell_tests.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <ranges>
#include <vector>

#include "assay/learn/posterior/dwells.hpp"

namespace assay {
namespace {

constexpr int loops_per_batch = 4;
/// A row is a loop if it mostly stays. The strategies dwell by themselves in one that they mostly send.
constexpr double most = 0.5;
/// The steps that a campaign spends on a loop, over the square of the longest dwell. Each length then gets
/// about as many runs.
constexpr double steps_per_square = 60;
constexpr double least_tested_dwell = 3;
/// No run is longer than so many of the strategies', besides its dwell.
constexpr double longest_dwelling_run = 2;

double staying_chance(const Hypothesis& hypothesis, std::size_t row) {
  double chance = 0;
  for (const Hypothesis::Edge& edge : hypothesis.edges_of(hypothesis.rows[row]))
    chance += edge.to == hypothesis.state_of(row) ? 1.0 * edge.count / hypothesis.rows[row].total : 0;
  return chance;
}

/// A memory for each state, and then one for each loop that the dwell has taken. Any other step into its
/// state starts it again.
Strategy dwelling(const BatchPlan& plan, std::span<const double> frequencies, std::size_t loop,
                  std::uint32_t longest) {
  const Hypothesis& hypothesis = plan.hypothesis;
  const StateId dwelt = hypothesis.state_of(loop);
  const auto entering = [&](StateId state) {
    return MemoryId(state == dwelt ? hypothesis.state_count : state);
  };
  Strategy strategy{.alphabet = plan.alphabet, .start = std::vector<MemoryId>(plan.alphabet.outputs.size())};
  for (const Hypothesis::Edge& start : hypothesis.starts) strategy.start[start.output] = entering(start.to);

  const auto add_memory = [&](StateId state, std::uint32_t loops_left) {
    const std::span own =
        frequencies.subspan(hypothesis.row_index(state, InputId(0)), hypothesis.input_count);
    const double visits = std::reduce(own.begin(), own.end());
    Strategy::Memory& memory = strategy.memories.emplace_back();
    if (visits == 0) return;
    Strategy::Rule& rule = memory.rules.emplace_back();
    for (const InputId input : hypothesis.inputs()) {
      // These odds make all lengths equally likely.
      const double odds = input == hypothesis.input_of(loop) ? loops_left : 0;
      if (own[input] + odds == 0) continue;
      rule.inputs.push_back(input);
      rule.weights.push_back(own[input] / visits + odds);
      const MemoryId staying = input != hypothesis.input_of(loop)
                                   ? entering(state)
                                   : MemoryId(loops_left > 1 ? strategy.memories.size() : state);
      for (const Hypothesis::Edge& edge : hypothesis.edges_of(hypothesis.row(state, input)))
        memory.edges.push_back({{input, edge.output}, edge.to == state ? staying : entering(edge.to)});
    }
  };
  for (const StateId state : hypothesis.states()) add_memory(state, 0);
  for (std::uint32_t left = longest; left > 0; --left) add_memory(dwelt, left);
  return strategy;
}

}  // namespace

double test_dwells(BatchPlan& plan, std::span<const double> frequencies, double share, double budget,
                   double horizon) {
  if (share == 0) return 0;
  const Hypothesis& hypothesis = plan.hypothesis;
  const double run_steps = 1 / (1 - std::reduce(frequencies.begin(), frequencies.end()));
  // By state, in a run.
  std::vector<double> visits(hypothesis.state_count);
  std::vector<double> random_visits(hypothesis.state_count);
  for (const auto [row, frequency] : std::views::enumerate(frequencies)) {
    visits[hypothesis.state_of(row)] += frequency * run_steps;
    if (hypothesis.rows[row].edge_indices().size() > 1)
      random_visits[hypothesis.state_of(row)] += frequency * run_steps;
  }
  // By row. A dwell shows best where the strategies go on by a random row.
  std::vector<double> weights(frequencies.size());
  for (const auto [row, frequency] : std::views::enumerate(frequencies)) {
    const StateId state = hypothesis.state_of(row);
    if (staying_chance(hypothesis, row) > most && frequency * run_steps < most * visits[state])
      weights[row] = std::min(random_visits[state], 1.0);
  }
  const double loops = std::reduce(weights.begin(), weights.end());
  if (loops == 0) return 0;

  const std::vector<std::size_t> depths = depths_of(hypothesis);
  const double afforded = std::sqrt(share * budget / std::max(loops, 1.0) / steps_per_square);
  std::discrete_distribution<std::size_t> pick(weights.begin(), weights.end());
  const double wanted = std::max(afforded, least_tested_dwell);
  double taken = 0;
  for (int test = 0; test < loops_per_batch; ++test) {
    const std::size_t loop = pick(plan.random);
    const StateId state = hypothesis.state_of(loop);
    const double longest = std::floor(std::min({wanted, 1.0 * longest_dwell, horizon - depths[state]}));
    if (longest < 1) continue;
    const double own = share * std::min(loops, 1.0) * std::pow(longest / wanted, 2) / loops_per_batch;
    plan.add(dwelling(plan, frequencies, loop, longest), run_steps + visits[state] * longest / 2, own,
             std::min(horizon, longest_dwelling_run * run_steps + longest));
    taken += own;
  }
  return taken;
}

}  // namespace assay
