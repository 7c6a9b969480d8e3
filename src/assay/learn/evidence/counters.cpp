#include "assay/learn/evidence/counters.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace assay::evidence {
namespace {

/// So many steps are drawn from the runs, and each suggests three things to count.
constexpr std::size_t suggesting_steps = 12;
/// In nats: what a counter must gain, beyond so much for each probability that it adds.
constexpr double least_counter_gain = 10;
constexpr double cost_per_probability = 0.8;

double gain_of(const Folding& folding, Counted counted, std::size_t levels) {
  std::vector<std::uint32_t> counts(folding.edges().size() * levels);
  std::size_t level = 0;
  for (std::uint32_t position = 0; position < folding.length(); ++position) {
    const Step step = folding.tape()[position];
    ++counts[folding.edge_at(position) * levels + (step.input.exists() ? level : 0)];
    level = counted.level_after(step, level, levels);
  }

  double gain = 0;
  for (std::size_t index = 0; index < folding.row_count(); ++index) {
    const Folding::Row& row = folding.row(index);
    if (row.kinds < 2) continue;
    gain += cost_per_probability * (row.kinds - 1);
    for (level = 0; level < levels; ++level) {
      double total = 0;
      for (const Folding::Exit& exit : row.exits) total += counts[exit.edge * levels + level];
      if (total == 0) continue;
      gain -= cost_per_probability * (row.kinds - 1);
      for (const Folding::Exit& exit : row.exits) {
        const double count = counts[exit.edge * levels + level];
        if (count > 0) gain += count * std::log(count / total * row.total / folding[exit.edge].count);
      }
    }
  }
  return gain;
}

}  // namespace

std::optional<Counted> find_counter(const Folding& folding, std::size_t levels, Random& random) {
  std::set<Counted> candidates;
  for (std::size_t draw = 0; draw < suggesting_steps; ++draw) {
    const Step step = folding.tape()[random.below(folding.length())];
    if (step.input.exists()) candidates.insert({{step}, {{step.input, {}}}, {{{}, step.output}}});
  }
  std::optional<Counted> best;
  double most = least_counter_gain;
  for (const Counted counted : candidates) {
    const double gain = gain_of(folding, counted, levels);
    if (gain <= most) continue;
    most = gain;
    best = counted;
  }
  return best;
}

}  // namespace assay::evidence
