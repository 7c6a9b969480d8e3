#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace assay {

inline constexpr std::int64_t nanoseconds_in_second = 1'000'000'000;

/// Whole nanoseconds, so that a difference is exact and a deadline is met to the digit.
struct EventTime {
  enum class Kind : std::uint8_t { number, local_date, zoned_date };

  std::int64_t nanoseconds = 0;  ///< For a date: since 1970, in UTC if it has a zone.
  Kind kind = Kind::number;
};

/// Reads a date with the year first, or a number of units of 10^`unit_digits` nanoseconds. Throws
/// `InputError`.
EventTime parse_event_time(std::string_view text, int unit_digits = 9);

/// The same for the times of a log. Most differ from the one before in their seconds alone.
class TimeReader {
 public:
  EventTime read(std::string_view text, int unit_digits);

 private:
  std::string
      known_;  ///< The latest that was parsed, if it is spelled `2026-03-01 08:30:00`, and perhaps more.
  EventTime time_;
  std::size_t seconds_end_ = 0;  ///< Where its seconds and their fraction end.
};

/// Whether a number could be a date: `20260301`, or `46082.5` as spreadsheets count days.
bool could_be_date(std::string_view text);

/// Adds `2026-03-01 08:00:00`, and a fraction if there is one.
void append_date(std::string& text, std::int64_t nanoseconds);

}  // namespace assay
