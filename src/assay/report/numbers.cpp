#include "assay/report/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr int least_digits = 2;

}  // namespace

std::string rounded(double value, int digits) {
  if (std::isinf(value)) return value > 0 ? "infinity" : "-infinity";
  const double size = std::abs(value);
  if (size >= 1 && size < 1e15) digits = std::max(digits, 1 + static_cast<int>(std::log10(size)));
  return fmt::format("{:.{}g}", value, digits);
}

std::string grouped(std::size_t count) {
  return fmt::to_string(fmt::group_digits(count));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string percent(double share) {
  if (share > 0 && share < 1e-4) return "under 0.01%";
  int digits = 3;
  while (share < 1 && rounded(100 * share, digits) == "100" && digits < most_digits) ++digits;
  return rounded(100 * share, digits) + '%';
}

Figures::Figures(const Estimate& estimate, std::optional<double> threshold) {
  const double relative_width = (estimate.upper - estimate.lower) / std::abs(estimate.value);
  int digits = std::isinf(relative_width) ? least_digits : most_digits;
  if (std::isfinite(relative_width) && relative_width > 0) {
    digits =
        std::clamp(static_cast<int>(std::ceil(1.5 - std::log10(relative_width))), least_digits, most_digits);
  }
  const auto is_mistaken_for = [&](double number, double mark) {
    return number != mark && rounded(number, digits) == rounded(mark, digits);
  };
  const bool is_tight = !(relative_width > std::pow(10, 1 - most_digits));
  const double mark = threshold.value_or(1);
  while (!is_tight && digits < most_digits &&
         (is_mistaken_for(estimate.lower, mark) || is_mistaken_for(estimate.upper, mark)))
    ++digits;
  // Bounds that exclude the mark must not be rounded on to it.
  while ((mark < estimate.lower || mark > estimate.upper) && is_mistaken_for(estimate.value, mark)) ++digits;
  value = rounded(estimate.value, digits);
  lower = is_tight ? value : rounded(estimate.lower, digits);
  upper = is_tight ? value : rounded(estimate.upper, digits);
}

std::string interval_phrase(const Figures& figures, std::optional<double> confidence) {
  if (figures.lower == figures.upper) return {};
  if (!confidence) return fmt::format("certainly between {} and {}", figures.lower, figures.upper);
  return fmt::format("{} interval {} to {}", percent(*confidence), figures.lower, figures.upper);
}

}  // namespace assay
