#include "assay/report/page/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "assay/report/numbers.hpp"
#include "assay/report/page/markup.hpp"

namespace assay {
namespace {

// Margins and spacing, in pixels.
constexpr double top = 12;
constexpr double right = 26;
constexpr double bottom = 44;
constexpr double left_with_ticks = 66;
constexpr double tick_spacing_across = 85;
constexpr double tick_spacing_up = 45;
constexpr double smallest_area = 0.02;

Axis with_room(Axis axis) {
  const double room = 1e-9 * std::abs(axis.low);
  if (!(axis.high > axis.low + room)) axis.high = axis.low + std::max(1e6 * room, 1e-9);
  return axis;
}

double share_along(const Axis& axis, double value) {
  const double share = axis.is_logarithmic ? std::log(value / axis.low) / std::log(axis.high / axis.low)
                                           : (value - axis.low) / (axis.high - axis.low);
  return share > 0 ? std::min(share, 1.0) : 0;
}

/// Round values: multiples of 1, 2 or 5 times a power of ten, about `wanted` of them.
std::vector<double> ticks(const Axis& axis, double wanted) {
  std::vector<double> values;
  if (!axis.has_ticks || !std::isfinite(axis.high - axis.low)) return values;
  if (axis.is_logarithmic) {
    const bool is_crowded = 3 * std::log10(axis.high / axis.low) > wanted;
    for (int power = static_cast<int>(std::log10(axis.low)); power <= std::log10(axis.high); ++power) {
      for (const double digit : {1, 2, 5}) {
        const double value = digit * std::pow(10, power);
        if (value >= axis.low && value <= axis.high && (digit == 1 || !is_crowded)) values.push_back(value);
      }
    }
    return values;
  }
  const double rough = (axis.high - axis.low) / std::max(wanted, 2.0);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough > 7 * power ? 10 : rough > 3 * power ? 5 : rough > 1.4 * power ? 2 : 1);
  for (auto count = std::llround(std::ceil(axis.low / step - 1e-9)); count * step <= axis.high + 1e-9 * step;
       ++count) {
    values.push_back(count * step);
  }
  return values;
}

std::string tick_text(double value) {
  const bool is_count = value >= 1000 && value < 1e12 && value == std::round(value);
  return is_count ? grouped(static_cast<std::size_t>(value)) : fmt::format("{:.8g}", value);
}

}  // namespace

std::string figure(const std::string& svg, std::string_view caption) {
  return fmt::format("<figure>{}{}</figure>", svg,
                     caption.empty() ? "" : fmt::format("<figcaption>{}</figcaption>", escaped(caption)));
}

Axis axis_round(std::string title, std::vector<double> values, double margin) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) return {.title = std::move(title)};
  const auto [low, high] = std::ranges::minmax(values);
  const double room = margin * (high > low ? high - low : std::max(std::abs(high), 0.1));
  return {std::move(title), low >= 0 ? std::max(low - room, 0.0) : low - room,
          high <= 1 ? std::min(high + room, 1.0) : high + room};
}

Plot::Plot(double width, double height, Axis across, Axis up)
    : width_(width),
      height_(height),
      across_(with_room(std::move(across))),
      up_(with_room(std::move(up))),
      left_(up_.has_ticks ? left_with_ticks : right) {}

double Plot::x(double value) const {
  return left_ + share_along(across_, value) * (width_ - left_ - right);
}

double Plot::y(double value) const {
  return height_ - bottom - share_along(up_, value) * (height_ - bottom - top);
}

std::string Plot::box(double x_low, double y_low, double x_high, double y_high) const {
  if ((x(x_high) - x(x_low)) * (y(y_low) - y(y_high)) < smallest_area) return {};
  return fmt::format("M{0:.1f} {1:.1f}H{2:.1f}V{3:.1f}H{0:.1f}z", x(x_low), y(y_low), x(x_high), y(y_high));
}

void Plot::fill(std::string_view path, std::string_view colour, double opacity) {
  if (!path.empty())
    marks_ += fmt::format(R"(<path d="{}" fill="{}" fill-opacity="{}"/>)", path, colour, opacity);
}

void Plot::add_threshold(double threshold) {
  const double level = y(threshold);
  add(fmt::format(
      R"(<path d="M{0:.1f} {1:.1f}H{2:.1f}" stroke="currentColor" stroke-width="1.5" stroke-dasharray="6 4"/>)"
      R"(<text x="{3:.1f}" y="{4:.1f}" fill="currentColor" font-weight="600">threshold {5}</text>)",
      x(across_.low), level, x(across_.high), x(across_.low) + 8, level < 30 ? level + 16 : level - 7,
      threshold));
}

std::string Plot::axes() const {
  const double floor = height_ - bottom;
  std::string grid;
  std::string labels;
  for (const double value : ticks(across_, (width_ - left_ - right) / tick_spacing_across)) {
    grid += fmt::format("M{:.1f} {}v5", x(value), floor);
    labels += fmt::format(R"(<text x="{:.1f}" y="{}">{}</text>)", x(value), floor + 19, tick_text(value));
  }
  for (const double value : ticks(up_, (floor - top) / tick_spacing_up)) {
    grid += fmt::format("M{} {:.1f}h-5", left_, y(value));
    labels += fmt::format(R"(<text x="{}" y="{:.1f}" text-anchor="end">{}</text>)", left_ - 8, y(value) + 4,
                          tick_text(value));
  }
  labels += fmt::format(R"(<text x="{}" y="{}" font-weight="600">{}</text>)", (left_ + width_ - right) / 2,
                        height_ - 5, escaped(across_.title));
  labels += fmt::format(R"svg(<text transform="translate(12 {}) rotate(-90)" font-weight="600">{}</text>)svg",
                        (top + floor) / 2, escaped(up_.title));
  return fmt::format(R"(<path d="M{} {}V{}H{}{}" fill="none" stroke="currentColor" stroke-opacity=".35"/>)"
                     R"(<g fill="currentColor" fill-opacity=".72" text-anchor="middle">{}</g>)",
                     left_, up_.has_ticks ? top : floor, floor, width_ - right, grid, labels);
}

std::string Plot::svg(std::string_view description) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 {0} {1}" width="{0}" role="img" )"
      R"(aria-label="{2}" font-family="system-ui, sans-serif" font-size="12">{3}{4}</svg>)",
      width_, height_, escaped(description), marks_, axes());
}

}  // namespace assay
