#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "assay/report/page/charts.hpp"
#include "assay/report/page/plot.hpp"

namespace assay {
namespace {

/// The last step count over the first that a chart shows.
constexpr std::size_t longest_history = 300;

/// The first intervals are so wide that they would flatten the rest, so they may run off the chart.
Axis value_axis(const Result& result, std::span<const EstimateAt> history) {
  std::vector<double> values{result.threshold.value_or(history.back().estimate.value)};
  for (const auto& [steps, estimate] : history.subspan(history.size() / 3)) {
    values.insert(values.end(), {estimate.lower, estimate.value, estimate.upper});
  }
  return axis_round("value", std::move(values), 0.25);
}

}  // namespace

std::string history_figure(const Result& result) {
  std::vector<EstimateAt> history = result.history;
  std::erase_if(history,
                [](const EstimateAt& point) { return point.steps == 0 || std::isnan(point.estimate.value); });
  if (history.size() < 2 || !std::isfinite(history.back().estimate.value)) return {};
  // The very first estimates are noise, and would take up much of a logarithmic axis.
  const std::size_t earliest =
      std::min(history.back().steps / longest_history, history[history.size() - 2].steps);
  std::erase_if(history, [&](const EstimateAt& point) { return point.steps < earliest; });
  const auto first = static_cast<double>(history.front().steps);
  const auto last = static_cast<double>(history.back().steps);
  const Axis values = value_axis(result, history);
  Plot plot(full_width, 270, {"steps", first, last, last > 30 * first}, values);

  std::string line;
  std::string band;
  bool is_joined = false;
  const auto extend_band = [&](std::size_t steps, double value) {
    band += fmt::format("{}{:.1f} {:.1f}", band.empty() ? 'M' : 'L', plot.x(steps), plot.y(value));
  };
  for (const auto& [steps, estimate] : history) {
    // A line along the edge would pass for a value.
    const bool shows = estimate.value >= values.low && estimate.value <= values.high;
    if (shows)
      line += fmt::format("{}{:.1f} {:.1f}", is_joined ? 'L' : 'M', plot.x(steps), plot.y(estimate.value));
    is_joined = shows;
    extend_band(steps, estimate.upper);
  }
  for (auto point = history.rbegin(); point != history.rend(); ++point)
    extend_band(point->steps, point->estimate.lower);
  plot.fill(band, estimate_colour, 0.18);
  plot.add(fmt::format(R"(<path d="{0}" fill="none" stroke="{1}" stroke-width="2" stroke-linejoin="round"/>)"
                       R"(<circle cx="{2:.1f}" cy="{3:.1f}" r="4" fill="{1}"/>)",
                       line, estimate_colour, plot.x(last), plot.y(history.back().estimate.value)));
  if (result.threshold) plot.add_threshold(*result.threshold);
  return figure(plot.svg("The estimate and its interval over the steps"),
                "The estimate and its interval as the steps came in. Only the last is the result: "
                "earlier ones are rough.");
}

}  // namespace assay
