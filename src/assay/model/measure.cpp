#include "assay/model/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "assay/base/error.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

/// How programs and spreadsheets spell a number that they do not have.
bool is_missing_number(std::string_view text) {
  constexpr std::array<std::string_view, 8> spellings{"", "-", "na", "n/a", "nan", "nil", "none", "null"};
  return std::ranges::contains(spellings, lower_case(text));
}

std::optional<std::size_t> measure_of_part(std::string_view part, std::span<const Measure> measures) {
  const std::size_t sign = part.find('=');
  return sign == std::string_view::npos ? std::nullopt
                                        : find_measure(measures, trimmed(part.substr(0, sign)));
}

Measure parse_measure(const std::string& text) {
  std::string_view range = text;
  Measure measure{std::string(trimmed(take_until(range, '=')))};
  if (measure.name == elapsed_measure) measure.low = 0;
  const std::size_t dots = range.find("..");
  const auto low = to_number(trimmed(range.substr(0, dots)));
  const auto high =
      dots == std::string_view::npos ? std::nullopt : to_number(trimmed(range.substr(dots + 2)));
  if (measure.name.empty() || measure.name.contains('&') || (text.contains('=') && !(low && high))) {
    throw InputError(
        fmt::format("[[--measure]] {}: expected a name, or a name and a range: ms=0..1000", text));
  }
  if (!low) return measure;
  if (*low >= *high) throw InputError(fmt::format("[[--measure]] {}: the lower end must come first", text));
  return {measure.name, *low, *high};
}

}  // namespace

std::vector<Measure> parse_measures(std::span<const std::string> texts) {
  std::vector<Measure> measures;
  for (const std::string& text : texts) {
    Measure measure = parse_measure(text);
    if (find_measure(measures, measure.name))
      throw InputError("[[--measure]] names " + measure.name + " twice");
    measures.push_back(std::move(measure));
  }
  return measures;
}

std::optional<std::size_t> find_measure(std::span<const Measure> measures, std::string_view name) {
  const auto found = std::ranges::find(measures, name, &Measure::name);
  return found == measures.end() ? std::nullopt : std::optional<std::size_t>(found - measures.begin());
}

std::string_view split_measurements(std::string_view output, std::span<const Measure> measures,
                                    std::vector<double>& measured, std::string& rest) {
  const std::size_t row = measured.size();
  measured.resize(row + measures.size(), NAN);
  if (measures.empty() || !output.contains('=')) return output;
  const auto take = [&](std::string_view part) {
    const auto measure = measure_of_part(part, measures);
    if (!measure || !std::isnan(measured[row + *measure])) return false;
    const std::string_view text = trimmed(part.substr(part.find('=') + 1));
    const auto number = to_number(text);
    measured[row + *measure] = number.value_or(NAN);
    return number || is_missing_number(text);
  };
  rest.clear();
  bool has_taken = false;
  for (std::string_view parts = output; !parts.empty();) {
    const std::string_view part = take_until(parts, '&');
    if (take(part)) {
      has_taken = true;
    } else if (!trimmed(part).empty()) {
      rest.append(rest.empty() ? "" : "&").append(part);
    }
  }
  if (!has_taken) return output;
  // An output may not be empty, and a lone `&` joins no propositions.
  return rest.empty() ? "&" : trimmed(rest);
}

std::string with_measurements(std::string_view output, std::span<const Measure> measures,
                              std::span<const double> measured) {
  std::string text(output);
  for (std::size_t at = 0; at < measured.size(); ++at) {
    if (std::isnan(measured[at])) continue;
    if (text == "&") text.clear();
    fmt::format_to(std::back_inserter(text), "{}{}={}", text.empty() ? "" : "&", measures[at].name,
                   measured[at]);
  }
  return text;
}

void require_split(std::string_view output, std::span<const Measure> measures) {
  for (const std::string_view part : propositions(output)) {
    if (const auto measure = measure_of_part(part, measures)) {
      throw InputError(fmt::format(
          "an output has `{}`, but the measurement {} must be one finite number with no unit, such as 12.5",
          abridged(part), measures[*measure].name));
    }
  }
}

void require_in_range(std::span<const double> measured, std::span<const Measure> measures) {
  for (std::size_t at = 0; at < measured.size(); ++at) {
    const Measure& measure = measures[at % measures.size()];
    if (!measure.excludes(measured[at])) continue;
    throw InputError(
        fmt::format("a step reported {}={}, outside the range {}..{}: widen it with [[--measure]]",
                    measure.name, measured[at], measure.low, measure.high));
  }
}

}  // namespace assay
