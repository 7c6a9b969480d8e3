#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>

#include "assay/report/page/charts.hpp"
#include "assay/report/page/plot.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

constexpr std::size_t histogram_bins = 48;
constexpr std::size_t most_dots = 1500;
/// A smaller blank share of a chart goes unnoticed.
constexpr double visible_share = 0.002;

void draw_boxes(Plot& plot, const Regions& regions, double opacity) {
  std::array<std::string, 3> paths;
  for (const auto& [lower, upper, verdict] : regions.boxes) {
    const bool is_flat = lower.size() == 1;
    paths[static_cast<std::size_t>(verdict)] +=
        plot.box(lower[0], is_flat ? 0 : lower[1], upper[0], is_flat ? 1 : upper[1]);
  }
  plot.fill(paths[0], holds_colour, opacity);
  plot.fill(paths[1], fails_colour, opacity);
  plot.fill(paths[2], unknown_colour, opacity);
}

Axis whole_axis(const Regions& regions, std::size_t parameter) {
  return {regions.parameters[parameter], regions.space.lower[parameter], regions.space.upper[parameter]};
}

std::string_view gaps_caption(const Regions& regions) {
  const auto size = [](const RegionBox& box) {
    return std::transform_reduce(box.upper.begin(), box.upper.end(), box.lower.begin(), 1.0,
                                 std::multiplies(), std::minus());
  };
  double covered = 0;
  for (const RegionBox& box : regions.boxes) covered += size(box);
  if (regions.parameters.size() > 2 || covered > (1 - visible_share) * size(regions.space)) return {};
  return "Where it is blank, the model is not valid, or the regions are too fine to draw.";
}

/// The posterior, and what is known of where the first property holds.
class PosteriorCharts {
 public:
  explicit PosteriorCharts(const Findings& findings) : findings_(findings) {
    if (findings.regions && findings.parameters.size() <= 2 &&
        std::ranges::equal(findings.regions->parameters, findings.parameters, {}, {},
                           &ParameterEstimate::name)) {
      regions_ = &*findings.regions;
    }
  }

  const Regions* regions() const { return regions_; }

  Axis close_axis(std::size_t parameter) const {
    std::vector<double> values;
    values.reserve(findings_.draws.size());
    for (const PosteriorDraw& draw : findings_.draws) values.push_back(draw.point[parameter]);
    return axis_round(findings_.parameters[parameter].name, std::move(values), 0.15);
  }

  std::string histogram(std::size_t parameter, const Axis& axis, double width, double height) const {
    Plot plot(width, height, axis, {.has_ticks = false});
    if (regions_ != nullptr && regions_->parameters.size() == 1) draw_boxes(plot, *regions_, 0.16);
    // Bins follow the draws, so that a narrow posterior stays narrow on a wide axis.
    const Axis range = close_axis(parameter);
    const double bin_width = (range.high - range.low) / histogram_bins;
    std::array<double, histogram_bins> all{};
    std::map<Verdict, std::array<double, histogram_bins>> counts;
    for (const PosteriorDraw& draw : findings_.draws) {
      const auto bin = std::min(static_cast<std::size_t>((draw.point[parameter] - range.low) / bin_width),
                                histogram_bins - 1);
      all[bin] += 1;
      counts[verdict_of(draw)][bin] += 1;
    }
    const double tallest = 1.08 * std::ranges::max(all);
    std::array<double, histogram_bins> tops{};
    for (const Verdict verdict : stacked) {
      std::string bars;
      for (std::size_t bin = 0; bin < histogram_bins; ++bin) {
        const double from = range.low + bin * bin_width;
        const double bottom = std::exchange(tops[bin], tops[bin] + counts[verdict][bin] / tallest);
        bars += plot.box(from, bottom, from + bin_width, tops[bin]);
      }
      plot.fill(bars, colour(verdict));
    }
    return plot.svg("The posterior of " + axis.title);
  }

  std::string scatter(std::array<std::size_t, 2> pair, const Axis& across, const Axis& up) const {
    Plot plot(half_width, 400, across, up);
    if (regions_ != nullptr) draw_boxes(plot, *regions_, 0.16);
    std::map<Verdict, std::string> dots;
    for (std::size_t at = 0; at < findings_.draws.size(); at += 1 + findings_.draws.size() / most_dots) {
      const PosteriorDraw& draw = findings_.draws[at];
      dots[verdict_of(draw)] += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="1.8"/>)",
                                            plot.x(draw.point[pair[0]]), plot.y(draw.point[pair[1]]));
    }
    for (const Verdict verdict : std::views::reverse(stacked))
      plot.add(fmt::format(R"(<g fill-opacity=".6" fill="{}">{}</g>)", colour(verdict), dots[verdict]));
    return plot.svg(fmt::format("The posterior of {} and {}", across.title, up.title));
  }

  /// The two parameters that go most with whether the property holds.
  std::array<std::size_t, 2> telling_pair() const {
    std::vector<double> weight;
    const auto share =
        static_cast<double>(std::ranges::count_if(findings_.draws, holds)) / findings_.draws.size();
    for (std::size_t parameter = 0; parameter < findings_.parameters.size(); ++parameter) {
      double covariance = 0;
      for (const PosteriorDraw& draw : findings_.draws)
        covariance += (holds(draw) - share) * draw.point[parameter];
      const Axis range = close_axis(parameter);
      weight.push_back(std::abs(covariance) / (range.high - range.low));
    }
    std::vector<std::size_t> order(weight.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t parameter) { return weight[parameter]; });
    return {std::min(order[0], order[1]), std::max(order[0], order[1])};
  }

 private:
  /// From the bottom of a bar to its top.
  static constexpr std::array stacked{Verdict::fails, Verdict::undecided, Verdict::holds};

  static Verdict verdict_of(const PosteriorDraw& draw) {
    return draw.verdicts.empty() ? Verdict::holds : draw.verdicts.front();
  }
  static bool holds(const PosteriorDraw& draw) { return verdict_of(draw) == Verdict::holds; }

  std::string_view colour(Verdict verdict) const {
    if (verdict != Verdict::holds) return verdict == Verdict::fails ? fails_colour : unknown_colour;
    return !findings_.results.empty() && findings_.results.front().threshold ? holds_colour : estimate_colour;
  }

  const Findings& findings_;
  const Regions* regions_ = nullptr;
};

/// The regions of one or two parameters, or the shares of more.
std::string regions_svg(const Regions& regions) {
  const std::size_t dimensions = regions.parameters.size();
  if (dimensions == 1 || dimensions == 2) {
    Plot plot = dimensions == 1 ? Plot(full_width, 120, whole_axis(regions, 0), {.has_ticks = false})
                                : Plot(600, 540, whole_axis(regions, 0), whole_axis(regions, 1));
    draw_boxes(plot, regions, 0.8);
    return plot.svg(regions_sentence(regions));
  }
  Plot plot(full_width, 120, {.title = "share of the parameter space"}, {.has_ticks = false});
  const auto& [holds, fails, unknown] = regions.volume;
  plot.fill(plot.box(0, 0, holds, 1), holds_colour, 0.8);
  plot.fill(plot.box(holds, 0, holds + unknown, 1), unknown_colour, 0.8);
  plot.fill(plot.box(holds + unknown, 0, holds + unknown + fails, 1), fails_colour, 0.8);
  return plot.svg(regions_sentence(regions));
}

}  // namespace

std::string space_figures(const Findings& findings) {
  if (findings.draws.empty() || findings.parameters.empty())
    return findings.regions ? figure(regions_svg(*findings.regions), gaps_caption(*findings.regions)) : "";
  const PosteriorCharts posterior(findings);
  const Regions* regions = posterior.regions();
  const bool is_flat = findings.parameters.size() == 1;
  const auto [first, second] = is_flat ? std::array<std::size_t, 2>{} : posterior.telling_pair();
  const auto chart = [&](const Axis& across, const Axis& up) {
    return is_flat ? posterior.histogram(0, across, half_width, 240)
                   : posterior.scatter({first, second}, across, up);
  };
  std::string figures;
  if (regions != nullptr) {
    figures =
        figure(chart(whole_axis(*regions, first), whole_axis(*regions, second)),
               fmt::format("All the values that the parameters could take. {}", gaps_caption(*regions)));
  }
  return figures + figure(chart(posterior.close_axis(first), posterior.close_axis(second)),
                          "The values that the runs leave likely.");
}

std::string marginal_figures(const Findings& findings) {
  if (findings.draws.empty() || findings.parameters.size() < 2) return {};
  const PosteriorCharts posterior(findings);
  const double width = findings.parameters.size() == 2 ? half_width : third_width;
  std::string figures;
  for (std::size_t parameter = 0; parameter < findings.parameters.size(); ++parameter) {
    figures += figure(posterior.histogram(parameter, posterior.close_axis(parameter), width, 150), "");
  }
  return figures;
}

}  // namespace assay
