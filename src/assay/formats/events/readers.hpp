#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/formats/events/event_log.hpp"
#include "assay/formats/traces/csv.hpp"

// Each format of event logs. They find the fields of each event, and leave the rest to `EventLog`.

namespace assay {

/// Of JSON's objects and arrays, and of XML's elements.
inline constexpr std::size_t deepest_event = 1'000;

struct Header {
  std::vector<std::string> names;  ///< One for each column, the unnamed ones too.
  std::size_t line = 0;
};

/// The row that has the `named` columns, or else our own; it sets the reader's separator. If columns were
/// named, it is the likeliest header even where it lacks them.
std::optional<Header> find_header(CsvReader& csv, const TraceOptions& options,
                                  const std::optional<Columns>& named);

/// `rows` are those below the header.
void read_table(Rows& rows, const Header& header, EventLog& log);

void read_json_lines(OpenText text, EventLog& log);

/// IEEE 1849, as ProM, Disco and pm4py write it.
void read_xes(OpenText text, EventLog& log);

}  // namespace assay
