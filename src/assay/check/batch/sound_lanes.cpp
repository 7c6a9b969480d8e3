#include "assay/check/batch/sound_lanes.hpp"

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

bool leaves_range(LaneWork work, std::size_t point) {
  Bounds result;
  work.tables = work.tables.subspan(point * work.entry_count, work.entry_count);
  work.results = std::span(&result, 1);
  work.use_lanes = false;
  const RangeWatch range;
  solve_in_lanes(work);
  return range.was_left();
}

}  // namespace

void solve_in_parts(std::size_t points, std::size_t work, const BatchOptions& options,
                    const std::function<void(std::size_t, std::size_t)>& solve) {
  if (!options.use_threads || points * work < least_work_for_threads) return solve(0, points);
  const std::size_t size = points > 8 * points_per_task ? points_per_task : points_per_task / 8;
  tbb::parallel_for(std::size_t{0}, points, size,
                    [&](std::size_t first) { solve(first, std::min(size, points - first)); });
  stop_if_asked();
}

std::vector<std::uint32_t> distinct_entries(std::span<const std::uint32_t> entries) {
  std::vector<std::uint32_t> used(entries.begin(), entries.end());
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  return used;
}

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

std::vector<Bounds> solve_soundly(const Schedule& schedule, std::span<const double> tables,
                                  std::size_t entry_count, const BatchOptions& options, BatchEffort& effort) {
  const Reduced& equations = schedule.equations;
  const double rounding = rounding_error(schedule);
  std::vector<Bounds> results(tables.size() / entry_count);
  std::atomic<std::size_t> operations = 0;
  const auto solve = [&](std::size_t first, std::size_t count) {
    const LaneWork work{schedule,          tables.subspan(first * entry_count, count * entry_count),
                        entry_count,       options.precision,
                        options.use_lanes, std::span(results).subspan(first, count)};
    const RangeWatch range;
    operations += solve_in_lanes(work);
    const bool left_range = range.was_left();
    for (std::size_t point = 0; point < count; ++point) {
      Bounds& result = work.results[point];
      result = {std::max(result.lower, 0.0) * (1 - rounding), result.upper * (1 + rounding)};
      // With a horizon, underflow takes only what is too small to matter. In a loop it can take all.
      const bool may_suffer = left_range && (!equations.horizon || result.lower < least_value);
      if (may_suffer && leaves_range(work, point)) result = {NAN, NAN};
    }
  };
  solve_in_parts(results.size(), equations.mdp.transition_count() * equations.horizon.value_or(1), options,
                 solve);
  effort.operations += operations;
  return results;
}

}  // namespace assay
