#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "assay/report/page/charts.hpp"
#include "assay/report/page/markup.hpp"
#include "assay/report/page/plot.hpp"
#include "assay/report/ranges.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

/// More names than this would cover each other, and more dots would cover their line.
constexpr std::size_t most_named_curves = 8;
constexpr std::size_t most_marked_points = 60;

/// The constant with the most values.
std::size_t widest_range(const std::vector<Result>& results) {
  std::vector<std::set<double>> values(results.front().constants.size());
  for (const Result& result : results) {
    for (std::size_t at = 0; at < values.size(); ++at) values[at].insert(result.constants[at].second);
  }
  return std::ranges::max_element(values, {}, [](const auto& set) { return set.size(); }) - values.begin();
}

bool has_finite_value(const Result& result) {
  return result.estimate && std::isfinite(result.estimate->value);
}

void add_curve(Plot& plot, const std::vector<const Result*>& curve, std::size_t across,
               const std::string& name) {
  std::string line;
  std::string marks;
  const Result* last = nullptr;
  bool is_joined = false;
  const auto place = [&](const Result& result) {
    return std::pair(plot.x(result.constants[across].second), plot.y(result.estimate->value));
  };
  for (const Result* result : curve) {
    const bool joins = std::exchange(is_joined, has_finite_value(*result));
    if (!is_joined) continue;
    const auto [x, y] = place(*(last = result));
    line += fmt::format("{}{:.1f} {:.1f}", joins ? 'L' : 'M', x, y);
    if (curve.size() > most_marked_points) continue;
    const auto verdict = outcome(*result);
    const std::string_view colour = !verdict                    ? estimate_colour
                                    : verdict == Verdict::holds ? holds_colour
                                                                : fails_colour;
    marks += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}"/>)", x, y, colour);
  }
  if (last != nullptr && !name.empty()) {
    const auto [x, y] = place(*last);
    marks += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="end" fill="currentColor">{}</text>)",
                         x - 6, y < 30 ? y + 18 : y - 8, escaped(name));
  }
  plot.add(fmt::format(R"(<path d="{}" fill="none" stroke="{}" stroke-width="2"/>{})", line, estimate_colour,
                       marks));
}

}  // namespace

std::string range_figures(const Findings& findings) {
  const std::size_t count = properties_in_ranges(findings);
  const std::size_t across = widest_range(findings.results);
  const std::string& constant = findings.results.front().constants[across].first;
  std::string figures;
  for (std::size_t place = 0; place < count; ++place) {
    std::map<std::string, std::vector<const Result*>> curves;
    std::vector<double> positions;
    std::vector<double> values;
    for (std::size_t at = place; at < findings.results.size(); at += count) {
      const Result& result = findings.results[at];
      std::string others;
      for (const auto& [name, value] : result.constants) {
        if (name != constant) others += fmt::format("{}{}={}", others.empty() ? "" : ", ", name, value);
      }
      curves[others].push_back(&result);
      positions.push_back(result.constants[across].second);
      if (has_finite_value(result)) values.push_back(result.estimate->value);
    }
    if (values.empty()) continue;
    const auto [first, last] = std::ranges::minmax(positions);
    Plot plot(full_width, 300, {constant, first, last}, axis_round("value", std::move(values), 0.08));
    for (const auto& [others, curve] : curves)
      add_curve(plot, curve, across, curves.size() <= most_named_curves ? others : "");
    const std::string& property = findings.results[place].property;
    figures += figure(plot.svg("The value over " + constant), property);
  }
  return figures;
}

}  // namespace assay
