#include "assay/workload/periods.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "assay/stats/fixed_sample.hpp"
#include "assay/stats/tails.hpp"

namespace assay {
namespace {

constexpr std::size_t most_periods = 10;
constexpr std::size_t least_period_size = 20;
/// Low, since the chi-squared law is too kind to rare events and to neighbours that are alike.
constexpr double false_drift_alarm = 1e-4;

}  // namespace

void describe_periods(std::span<const Observation> observations, double confidence, Result& result) {
  const std::size_t periods = std::min(most_periods, observations.size() / least_period_size);
  const auto values = observations | std::views::transform(&Observation::value);
  if (periods < 2 || std::ranges::any_of(values, [](double value) { return std::isinf(value); })) return;
  const bool is_binary = std::ranges::all_of(values, [](double value) { return value == 0 || value == 1; });
  const auto [least, greatest] = std::ranges::minmax(values);
  RunningMean overall;
  for (const double value : values) overall.add(value);

  double squares = 0;
  for (std::size_t period = 0; period < periods; ++period) {
    const std::size_t first = period * observations.size() / periods;
    const std::size_t count = (period + 1) * observations.size() / periods - first;
    RunningMean own;
    for (const Observation& observation : observations.subspan(first, count)) own.add(observation.value);
    Estimate estimate{own.mean(), std::max(least, own.mean() - own.margin(confidence)),
                      std::min(greatest, own.mean() + own.margin(confidence))};
    if (is_binary) {
      const auto ones = static_cast<std::size_t>(std::llround(own.mean() * count));
      estimate = {own.mean(), least_probability(ones, count, confidence),
                  greatest_probability(ones, count, confidence)};
    }
    result.periods.push_back({observations[first + count - 1].steps, estimate});
    squares += count * (own.mean() - overall.mean()) * (own.mean() - overall.mean());
  }
  if (least == greatest || chi_squared_tail(squares / overall.variance(), periods - 1) > false_drift_alarm)
    return;
  const auto [lowest, highest] =
      std::ranges::minmax_element(result.periods, {}, [](const EstimateAt& at) { return at.estimate.value; });
  result.reason += fmt::format(
      " The value drifts within the recording: of {} equal parts in order of time, it is lowest in part {} "
      "({:.3g}) and highest in part {} ({:.3g}). The result is about them all together.",
      periods, lowest - result.periods.begin() + 1, lowest->estimate.value,
      highest - result.periods.begin() + 1, highest->estimate.value);
}

}  // namespace assay
