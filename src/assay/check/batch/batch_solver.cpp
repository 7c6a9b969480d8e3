#include "assay/check/batch/batch_solver.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>

#include "assay/base/stopping.hpp"
#include "assay/check/batch/lanes.hpp"
#include "assay/mdp/solver/problem.hpp"
#include "assay/mdp/solver/range_watch.hpp"

namespace assay {
namespace {

/// A task is long enough to pay for its memory, and a multiple of any number of lanes.
constexpr std::size_t points_per_task = 128;
/// Below this many transitions over all points, waking a thread takes longer than the work.
constexpr std::size_t least_work_for_threads = 1'000'000;

/// No sum has a negative term, so relative rounding errors add up at worst along the longest computation.
double rounding_error(const Schedule& schedule) {
  const Reduced& equations = schedule.equations;
  const bool is_known = std::ranges::all_of(
      equations.starts, [&](const Start& start) { return start.state < equations.known_count; });
  if (is_known && equations.starts.size() == 1) return 0;
  std::size_t longest = equations.mdp.transition_count() + schedule.earlier.size() + schedule.later.size();
  if (equations.horizon) {
    std::size_t widest = 0;
    for (const ChoiceId choice : Indices<ChoiceId>{0, equations.mdp.choice_count()}) {
      widest = std::max(widest, equations.mdp.transitions(choice).size());
    }
    longest = widest * *equations.horizon;
  }
  return 4 * std::numeric_limits<double>::epsilon() * static_cast<double>(longest + equations.starts.size());
}

std::vector<std::uint32_t> distinct(std::span<const std::uint32_t> entry) {
  std::vector<std::uint32_t> used(entry.begin(), entry.end());
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  return used;
}

}  // namespace

struct BatchSolver::Prepared {
  Prepared(Objective given, std::span<const std::uint32_t> entries, std::size_t count)
      : objective(std::move(given)),
        entry(entries.begin(), entries.end()),
        entry_count(count),
        used(distinct(entries)),
        schedule(make_schedule(reduce(objective, entries))),
        rounding(rounding_error(schedule)) {}

  /// Whether the graph is the one that was analysed.
  bool is_positive(std::span<const double> table) const {
    return std::ranges::all_of(used, [&](std::uint32_t index) { return table[index] > 0; });
  }

  Bounds solve_singly(std::span<const double> table, double precision) const {
    std::vector<double> probabilities(entry.size());
    std::ranges::transform(entry, probabilities.begin(), [&](std::uint32_t index) { return table[index]; });
    Objective instance = objective;
    set_probabilities(instance, probabilities);
    return property_value(instance, assay::solve(instance, precision));
  }

  bool leaves_range(const LaneWork& work, std::span<const double> table) const {
    Bounds result;
    const RangeWatch range;
    solve_in_lanes({schedule, table, entry_count, work.precision, false, std::span(&result, 1)});
    return range.was_left();
  }

  BatchEffort solve(const LaneWork& work) const {
    const RangeWatch range;
    BatchEffort effort{.operations = solve_in_lanes(work)};
    const bool left_range = range.was_left();
    for (std::size_t point = 0; point < work.results.size(); ++point) {
      const std::span<const double> table = work.tables.subspan(point * entry_count, entry_count);
      Bounds& result = work.results[point];
      result = {std::max(result.lower, 0.0) * (1 - rounding), result.upper * (1 + rounding)};
      // With a horizon, underflow takes only what is too small to matter. In a loop it can take all.
      const bool may_suffer = left_range && (!objective.horizon || result.lower < least_value);
      const bool underflows = may_suffer && leaves_range(work, table);
      if (!is_positive(table) || !(result.lower >= result.upper * (1 - work.precision)) || underflows) {
        result = solve_singly(table, work.precision);
        ++effort.single_solves;
      } else if (objective.complemented) {
        result = {std::max(1 - result.upper - rounding, 0.0), std::min(1 - result.lower + rounding, 1.0)};
      }
    }
    return effort;
  }

  Objective objective;
  std::vector<std::uint32_t> entry;
  std::size_t entry_count;
  std::vector<std::uint32_t> used;
  Schedule schedule;
  double rounding;
};

BatchSolver::BatchSolver(Objective objective, std::span<const std::uint32_t> entry, std::size_t entry_count)
    : prepared_(std::make_shared<Prepared>(std::move(objective), entry, entry_count)) {}

const Objective& BatchSolver::objective() const {
  return prepared_->objective;
}

std::vector<Bounds> BatchSolver::solve(std::span<const double> tables, const BatchOptions& options,
                                       BatchEffort* effort) const {
  const std::size_t entry_count = prepared_->entry_count;
  std::vector<Bounds> results(tables.size() / entry_count);
  std::atomic<std::size_t> operations = 0;
  std::atomic<std::size_t> single_solves = 0;
  const auto solve_points = [&](std::size_t first, std::size_t count) {
    const BatchEffort part = prepared_->solve(
        {prepared_->schedule, tables.subspan(first * entry_count, count * entry_count), entry_count,
         options.precision, options.use_lanes, std::span(results).subspan(first, count)});
    operations += part.operations;
    single_solves += part.single_solves;
  };
  const Reduced& equations = prepared_->schedule.equations;
  const std::size_t work = results.size() * equations.mdp.transition_count() * equations.horizon.value_or(1);
  if (options.use_threads && work >= least_work_for_threads) {
    const std::size_t size = results.size() > 8 * points_per_task ? points_per_task : points_per_task / 8;
    tbb::parallel_for(std::size_t{0}, results.size(), size, [&](std::size_t first) {
      solve_points(first, std::min(size, results.size() - first));
    });
    stop_if_asked();
  } else {
    solve_points(0, results.size());
  }
  if (effort != nullptr) *effort = {operations, single_solves};
  return results;
}

}  // namespace assay
