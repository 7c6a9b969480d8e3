#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "assay/formats/traces.hpp"

namespace assay {

/// Which columns or fields of an event log play which part. An empty name means that none does.
struct Columns {
  std::string run;
  std::string input;
  std::string output;
  std::string time;
  int time_digits = 9;         ///< A number for a time counts units of so many powers of ten nanoseconds.
  bool has_time_unit = false;  ///< Whether the user has said so.
  /// False for a table that has our own header. People type those, so it may leave more unsaid.
  bool were_named = true;

  bool operator==(const Columns&) const = default;
};

/// Reads `run=session,output=status`. None if the text is empty.
std::optional<Columns> parse_columns(std::string_view text);
Columns default_columns(TraceKind kind);
/// The standard's keys, where `named` gives no others.
Columns xes_columns(const std::optional<Columns>& named);

/// The place of the name as it is, or else in another letter case. Throws `InputError` if there are two.
std::optional<std::size_t> find_column(std::span<const std::string> names, std::string_view name);
bool has_columns(std::span<const std::string> names, const Columns& columns);

/// Says which of `columns` is not among `names`, and gives a likely mapping. `values` are those of one row.
std::string describe_mismatch(std::span<const std::string> names, std::span<const std::string> values,
                              const Columns& columns);
/// Whether the names are those of some log's columns.
bool sounds_like_header(std::span<const std::string> names);

}  // namespace assay
