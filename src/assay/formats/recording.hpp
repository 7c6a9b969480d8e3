#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/formats/frame.hpp"
#include "assay/formats/traces.hpp"

namespace assay {

/// Recorded runs from files, frames and lists. All are read before any is judged, since what a run means
/// depends on the others: a refusal is a dead end only if no other input exists.
class Recording {
 public:
  /// `known` has the measures, and any inputs that are known beforehand.
  Recording(TraceOptions options, const Alphabet& known);
  Recording(Recording&&) noexcept;
  Recording& operator=(Recording&&) noexcept;
  ~Recording();

  /// A trace file, a table, JSON Lines or XES. It may be gzipped, and `-` is standard input.
  void read_file(const std::string& path);
  void read_frame(const Frame& frame);
  /// Runs laid out like the lines of a file, until there is none.
  void read_lists(const std::function<std::optional<std::vector<std::string>>()>& next_run);
  /// Call once, after the last source: a run of an event log may go on in the next file.
  void finish();

  /// Adds the inputs of all the runs to `alphabet`.
  void add_inputs(Alphabet& alphabet) const;
  /// Those that were known, then `time` if the runs have times.
  const std::vector<Measure>& measures() const;
  /// Such as `2026-03-01 08:00:00 to 2026-03-31 17:30:00 UTC`. Empty without times.
  const std::string& period() const;

  /// Passes each run to `consume`, those of an event log in the order of their start, and adds its symbols to
  /// `alphabet` just before. An `InputError` from `consume` gains the run's file and line.
  void pass_on(Alphabet& alphabet, const std::function<void(const Run&)>& consume) &&;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

}  // namespace assay
