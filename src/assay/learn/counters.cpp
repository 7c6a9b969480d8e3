#include "assay/learn/counters.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

namespace assay {
namespace {

/// So many steps are drawn from the runs, and each suggests three things to count.
constexpr std::size_t suggesting_steps = 12;
/// In nats: what a counter must gain, beyond so much for each probability that it adds.
constexpr double least_counter_gain = 10;
constexpr double cost_per_probability = 0.8;

using ByLevel = std::array<std::uint32_t, counter_levels>;

double gain_in(const Hypothesis& hypothesis, const Hypothesis::Row& row, std::span<const ByLevel> counts) {
  if (row.edge_indices().size() < 2) return 0;
  const double cost = cost_per_probability * (row.edge_indices().size() - 1);
  double gain = cost;
  for (std::size_t level = 0; level < counter_levels; ++level) {
    double total = 0;
    for (const std::size_t edge : row.edge_indices()) total += counts[edge][level];
    if (total == 0) continue;
    gain -= cost;
    for (const std::size_t edge : row.edge_indices()) {
      const double count = counts[edge][level];
      if (count > 0) gain += count * std::log(count / total * row.total / hypothesis.edges[edge].count);
    }
  }
  return gain;
}

Counter counter_of(Counted counted, const Hypothesis& hypothesis, std::span<const Step> tape,
                   std::span<const std::uint32_t> path) {
  std::vector<ByLevel> counts(hypothesis.edges.size());
  std::size_t level = 0;
  for (const auto [step, edge] : std::views::zip(tape, path)) {
    if (edge != Hypothesis::no_edge) ++counts[edge][level];
    level = counted.level_after(step, level);
  }
  Counter counter{counted};
  for (const Hypothesis::Row& row : hypothesis.rows) counter.gain.push_back(gain_in(hypothesis, row, counts));
  return counter;
}

}  // namespace

std::optional<Counter> find_counter(const Hypothesis& hypothesis, const RunStore& runs, Random& random) {
  std::set<Counted> candidates;
  for (std::size_t draw = 0; draw < suggesting_steps; ++draw) {
    const Step step = runs.tape()[random.below(runs.step_count())];
    if (step.input.exists()) candidates.insert({{step}, {{step.input, {}}}, {{{}, step.output}}});
  }
  const std::vector<std::uint32_t> path = edges_taken(hypothesis, runs);
  std::optional<Counter> best;
  double most = least_counter_gain;
  for (const Counted counted : candidates) {
    Counter counter = counter_of(counted, hypothesis, runs.tape(), path);
    const double gain = std::reduce(counter.gain.begin(), counter.gain.end());
    if (gain <= most) continue;
    most = gain;
    best = std::move(counter);
  }
  return best;
}

}  // namespace assay
