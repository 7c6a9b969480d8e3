#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// Bluish green and vermilion, which colour-blind readers can tell apart. page.css has the same.
inline constexpr std::string_view holds_colour = "#0f9b77";
inline constexpr std::string_view fails_colour = "#dc5230";
inline constexpr std::string_view unknown_colour = "#8b93a1";
inline constexpr std::string_view estimate_colour = "#3b6fe0";

inline constexpr double full_width = 980;
inline constexpr double half_width = 478;
inline constexpr double third_width = 312;

struct Axis {
  std::string title;
  double low = 0;
  double high = 1;
  bool is_logarithmic = false;
  bool has_ticks = true;
};

/// An axis round the finite values, that does not stray below 0 or above 1 unless they do.
Axis axis_round(std::string title, std::vector<double> values, double margin);

std::string figure(const std::string& svg, std::string_view caption);

/// An SVG chart with two axes. Colours are attributes, so that it needs no style sheet.
class Plot {
 public:
  Plot(double width, double height, Axis across, Axis up);

  /// From values to pixels; what lies outside the axes is put on their edge.
  double x(double value) const;
  double y(double value) const;

  /// Path data for a rectangle between two corners; nothing if it would not show.
  std::string box(double x_low, double y_low, double x_high, double y_high) const;
  void fill(std::string_view path, std::string_view colour, double opacity = 1);
  /// A dashed line across the chart, with its value.
  void add_threshold(double threshold);
  void add(std::string_view markup) { marks_ += markup; }

  /// `description` is for those who cannot see the chart.
  std::string svg(std::string_view description) const;

 private:
  std::string axes() const;

  double width_;
  double height_;
  Axis across_;
  Axis up_;
  double left_;
  std::string marks_;
};

}  // namespace assay
