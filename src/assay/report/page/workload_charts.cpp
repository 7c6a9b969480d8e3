#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/report/numbers.hpp"
#include "assay/report/page/charts.hpp"
#include "assay/report/page/plot.hpp"

namespace assay {
namespace {

/// Numbers that span more than this factor get a logarithmic axis.
constexpr double widest_linear_span = 50;

std::string quantile_figure(const MeasurementSummary& summary) {
  const double least = summary.quantiles.front().second;
  const double greatest = summary.quantiles.back().second;
  const bool is_logarithmic = least > 0 && greatest > widest_linear_span * least;
  const Axis across = is_logarithmic ? Axis{summary.name, least, greatest, true}
                                     : axis_round(summary.name, {least, greatest}, 0.03);
  Plot plot(full_width, 270, across, {"share of steps", 0, 1});
  std::string line;
  for (const auto& [share, value] : summary.quantiles) {
    line += fmt::format("{}{:.1f} {:.1f}", line.empty() ? 'M' : 'L', plot.x(value), plot.y(share));
    plot.add(
        fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"><title>{}: {}</title></circle>)",
                    plot.x(value), plot.y(share), estimate_colour, percent(share), rounded(value, 3)));
  }
  plot.add(fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2" stroke-linejoin="round"/>)",
                       line, estimate_colour));
  return figure(plot.svg("The quantiles of " + summary.name),
                fmt::format("The share of steps that reported at most this much {}.", summary.name));
}

}  // namespace

std::string quantile_figures(const Findings& findings) {
  std::string figures;
  for (const MeasurementSummary& summary : findings.measurements) {
    if (summary.output.empty()) figures += quantile_figure(summary);
  }
  return figures;
}

std::string periods_figure(const Result& result) {
  if (result.periods.empty()) return {};
  std::vector<double> values;
  if (result.threshold) values.push_back(*result.threshold);
  for (const auto& [steps, estimate] : result.periods)
    values.insert(values.end(), {estimate.lower, estimate.upper});
  const auto last = static_cast<double>(result.periods.back().steps);
  Plot plot(full_width, 270, {"recorded steps", 0, last}, axis_round("value", std::move(values), 0.1));
  double from = 0;
  for (const auto& [steps, estimate] : result.periods) {
    const auto to = static_cast<double>(steps);
    plot.fill(plot.box(from, estimate.lower, to, estimate.upper), estimate_colour, 0.18);
    plot.add(fmt::format(R"(<path d="M{:.1f} {:.1f}H{:.1f}" stroke="{}" stroke-width="2"/>)", plot.x(from),
                         plot.y(estimate.value), plot.x(to), estimate_colour));
    from = to;
  }
  if (result.threshold) plot.add_threshold(*result.threshold);
  return figure(plot.svg("The value in each part of the recording"),
                "The value and its interval in each part of the recording, in order of time.");
}

}  // namespace assay
