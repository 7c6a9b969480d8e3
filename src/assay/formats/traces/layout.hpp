#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "assay/formats/traces/csv.hpp"
#include "assay/formats/traces/run_tape.hpp"

// What a file that should have one run a line may turn out to be.

namespace assay {

/// A title block above a table's header may be this many rows.
inline constexpr std::size_t longest_title = 20;

/// The one that the user gave, or those that files have.
std::string possible_separators(const TraceOptions& options);
char find_separator(const CsvReader& reader, const TraceOptions& options);

struct TraceLayout {
  /// Each step is one cell, `input/output`, as AALpy's `IODelimiterTokenizer` reads them.
  bool joins_steps = false;
};

/// Tells the layout from the first rows, and refuses those that could be read in two ways or are no runs.
/// `alphabet` holds the measures, and the inputs that are known beforehand.
TraceLayout check_layout(Rows& preview, const TraceOptions& options, const Alphabet& alphabet);

/// Of the runs from this position on the tape, the number of the first that is more like a title or a total.
std::optional<std::size_t> find_title(const RunTape& runs, std::size_t first_step, TraceKind kind);

}  // namespace assay
