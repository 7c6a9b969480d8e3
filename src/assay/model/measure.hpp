#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// A number that outputs report beside the state, as `ms` in `ok&ms=12.3`.
struct Measure {
  std::string name;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  /// False if the number is missing.
  bool excludes(double number) const { return number < low || number > high; }
};

/// The seconds that a reply took, by assay's own clock.
inline constexpr std::string_view elapsed_measure = "elapsed";

/// How long a step took on the system's own clock, as a continuous-time model reports it.
inline constexpr std::string_view time_measure = "time";

/// Reads each `ms` or `ms=0..1000`, as `--measure` gives them. Throws `InputError`.
std::vector<Measure> parse_measures(std::span<const std::string> texts);

std::optional<std::size_t> find_measure(std::span<const Measure> measures, std::string_view name);

/// The output without its measurements, which lives in `output` or in `rest`. Appends one number for each
/// measure to `measured`, NaN where it is lacking. A part that is no number, or a repeated one, stays.
std::string_view split_measurements(std::string_view output, std::span<const Measure> measures,
                                    std::vector<double>& measured, std::string& rest);

/// The reverse, for one number of each measure.
std::string with_measurements(std::string_view output, std::span<const Measure> measures,
                              std::span<const double> measured);

/// Throws `InputError` if `split_measurements` has left a measurement in `output`.
void require_split(std::string_view output, std::span<const Measure> measures);
/// Throws `InputError` if a number of a run is outside its measure's range.
void require_in_range(std::span<const double> measured, std::span<const Measure> measures);

}  // namespace assay
