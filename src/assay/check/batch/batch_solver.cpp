#include "assay/check/batch/batch_solver.hpp"

#include <algorithm>

#include "assay/check/batch/sound_lanes.hpp"

namespace assay {
namespace {

/// The single solver takes about this many times as long as one lane.
constexpr std::size_t single_slowness = 100;

}  // namespace

struct BatchSolver::Prepared {
  Prepared(Objective given, std::span<const std::uint32_t> entries, std::size_t count,
           std::span<const std::uint32_t> reward_entries)
      : objective(std::move(given)),
        entry(entries.begin(), entries.end()),
        reward_entry(reward_entries.begin(), reward_entries.end()),
        entry_count(count),
        used(distinct_entries(entries)),
        schedule(make_schedule(reduce(objective, entries, reward_entries))),
        rounding(rounding_error(schedule)) {}

  /// Whether the graph is the one that was analysed.
  bool is_positive(std::span<const double> table) const {
    return std::ranges::all_of(used, [&](std::uint32_t index) { return table[index] > 0; });
  }

  Bounds solve_singly(std::span<const double> table, double precision) const {
    const auto look_up = [&](std::uint32_t index) { return table[index]; };
    std::vector<double> probabilities(entry.size());
    std::ranges::transform(entry, probabilities.begin(), look_up);
    Objective instance = objective;
    set_probabilities(instance, probabilities);
    std::ranges::transform(reward_entry, instance.reward.begin(), look_up);
    return property_value(instance, assay::solve(instance, precision));
  }

  Objective objective;
  std::vector<std::uint32_t> entry;
  std::vector<std::uint32_t> reward_entry;
  std::size_t entry_count;
  std::vector<std::uint32_t> used;
  Schedule schedule;
  double rounding;
};

BatchSolver::BatchSolver(Objective objective, std::span<const std::uint32_t> entry, std::size_t entry_count,
                         std::span<const std::uint32_t> reward_entry)
    : prepared_(std::make_shared<Prepared>(std::move(objective), entry, entry_count, reward_entry)) {}

const Objective& BatchSolver::objective() const {
  return prepared_->objective;
}

std::vector<Bounds> BatchSolver::solve(std::span<const double> tables, const BatchOptions& options,
                                       BatchEffort* effort) const {
  const Prepared& prepared = *prepared_;
  const auto table_of = [&](std::size_t point) {
    return tables.subspan(point * prepared.entry_count, prepared.entry_count);
  };
  BatchEffort spent;
  std::vector<Bounds> results =
      solve_soundly(prepared.schedule, tables, prepared.entry_count, options, spent);
  std::vector<std::size_t> left;
  for (std::size_t point = 0; point < results.size(); ++point) {
    Bounds& result = results[point];
    if (!prepared.is_positive(table_of(point)) || !is_precise(result, options.precision)) {
      left.push_back(point);
    } else if (prepared.objective.complemented) {
      result = {std::max(1 - result.upper - prepared.rounding, 0.0),
                std::min(1 - result.lower + prepared.rounding, 1.0)};
    }
  }
  solve_in_parts(left.size(), single_slowness * prepared.objective.mdp.transition_count(), options,
                 [&](std::size_t first, std::size_t count) {
                   for (const std::size_t point : std::span(left).subspan(first, count))
                     results[point] = prepared.solve_singly(table_of(point), options.precision);
                 });
  if (effort != nullptr) *effort = {spent.operations, left.size()};
  return results;
}

}  // namespace assay
