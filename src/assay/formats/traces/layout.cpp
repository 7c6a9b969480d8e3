#include "assay/formats/traces/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <unordered_set>

#include "assay/base/text.hpp"

namespace assay {
namespace {

using Cells = std::vector<std::string>;
using SymbolSet = std::unordered_set<std::string_view>;

/// A title block above a table's header may be this many rows.
constexpr std::size_t longest_title = 20;
/// Enough cells to judge a file by.
constexpr std::size_t sampled_cells = 20'000;
/// A recorder that is stopped mid-step leaves few runs ending on an input; a chain leaves about half.
constexpr double most_unfinished_runs = 0.25;
/// In a chain, the symbols at odd and at even places are the same, bar the rare ones.
constexpr double chain_overlap = 0.9;

/// Whether each separator stands between symbols on most of the lines that have any.
std::array<bool, 4> usual_separators(std::string_view text, std::string_view separators) {
  std::array<std::size_t, 4> lines_with{};
  std::size_t lines = 0;
  bool is_quoted = false;
  const char newline = text.contains('\n') ? '\n' : '\r';
  while (!text.empty()) {
    // A tab next to a comma is only spacing.
    const std::string line = replaced(replaced(trimmed(take_until(text, newline)), ",\t", ","), "\t,", ",");
    std::array<bool, 4> seen{};
    for (std::size_t at = 0; at < line.size(); ++at) {
      const bool starts_cell =
          at == 0 || line[at - 1] == ' ' || line[at - 1] == '"' || separators.contains(line[at - 1]);
      if (line[at] == '"' && (is_quoted || starts_cell)) is_quoted = !is_quoted;
      for (std::size_t kind = 0; kind < seen.size(); ++kind)
        seen[kind] |= !is_quoted && line[at] == separators[kind];
    }
    lines += std::ranges::contains(seen, true) ? 1 : 0;
    for (std::size_t kind = 0; kind < seen.size(); ++kind) lines_with[kind] += seen[kind] ? 1 : 0;
  }
  std::array<bool, 4> usual{};
  std::ranges::transform(lines_with, usual.begin(), [&](std::size_t count) { return 2 * count > lines; });
  return usual;
}

char find_separator(const CsvReader& reader, const TraceOptions& options) {
  if (options.separator == "tab" || options.separator == "\\t") return '\t';
  if (options.separator.size() == 1 && !std::string_view("\"\r\n").contains(options.separator[0])) {
    return options.separator[0];
  }
  if (!options.separator.empty()) throw InputError("[[--separator]] takes one character, or 'tab'");
  if (options.literal) return ',';

  const auto [comma, semicolon, tab, bar] = usual_separators(reader.opening(), ",;\t|");
  // A bar is at home inside symbols, so it counts only where nothing else does.
  if (comma + semicolon + tab > 1) {
    reader.fail(1, fmt::format("lines have both {} and {}; say which parts the symbols with [[--separator]]",
                               comma ? "commas" : "tabs", semicolon ? "semicolons" : "tabs"));
  }
  if (semicolon || tab) return semicolon ? ';' : '\t';
  return bar && !comma ? '|' : ',';
}

struct Sample {
  std::vector<Cells> runs;
  std::size_t first_line = 0;
  std::size_t header_line = 0;
};

Sample take_sample(CsvReader preview, TraceKind kind) {
  Sample sample;
  CsvRow row;
  for (std::size_t cells = 0; cells < sampled_cells && preview.next(row); cells += row.cells.size()) {
    if (sample.runs.size() <= longest_title && header_columns(row, kind)) return {.header_line = row.line};
    if (sample.runs.empty()) sample.first_line = row.line;
    sample.runs.emplace_back(row.cells.begin(), row.cells.end());
  }
  return sample;
}

/// A first line that shares no symbol with the others, though they tend to start alike.
bool starts_with_title(std::span<const Cells> runs) {
  if (runs.size() < 3) return false;
  const SymbolSet title(runs.front().begin(), runs.front().end());
  SymbolSet starts;
  for (const Cells& run : runs.subspan(1)) {
    starts.insert(run.front());
    const auto in_title = [&](const std::string& cell) { return !cell.empty() && title.contains(cell); };
    if (std::ranges::any_of(run, in_title)) return false;
  }
  return 2 * starts.size() < runs.size();
}

/// Runs usually start alike and end differently. Written newest first, they do the opposite.
bool seems_backwards(std::span<const Cells> runs) {
  constexpr std::size_t runs_that_rule_out_luck = 4;
  const auto ends_like_first = [&](const Cells& run) { return run.back() == runs.front().back(); };
  const auto starts_like_first = [&](const Cells& run) { return run.front() == runs.front().front(); };
  return runs.size() >= runs_that_rule_out_luck && std::ranges::all_of(runs, ends_like_first) &&
         !std::ranges::all_of(runs, starts_like_first);
}

/// The share of runs that end on an input.
double unfinished_share(std::span<const Cells> runs, std::size_t first_input) {
  const auto is_unfinished = [&](const Cells& run) { return (run.size() - first_input) % 2 == 1; };
  return static_cast<double>(std::ranges::count_if(runs, is_unfinished)) / static_cast<double>(runs.size());
}

/// Whether the inputs and the outputs would be the same symbols.
bool roles_overlap(std::span<const Cells> runs, std::size_t first_input) {
  std::array<std::vector<std::string_view>, 2> by_role;
  for (const Cells& run : runs) {
    for (std::size_t at = first_input; at < run.size(); ++at) by_role[at % 2].emplace_back(run[at]);
  }
  const auto mostly_within = [](const auto& symbols, const auto& others) {
    const SymbolSet known(others.begin(), others.end());
    const auto shared = std::ranges::count_if(symbols, [&](auto symbol) { return known.contains(symbol); });
    return shared > chain_overlap * symbols.size();
  };
  return mostly_within(by_role[0], by_role[1]) && mostly_within(by_role[1], by_role[0]);
}

template <class Predicate>
bool all_cells(std::span<const Cells> runs, std::size_t first, std::size_t stride, Predicate holds) {
  return std::ranges::all_of(runs, [&](const Cells& run) {
    for (std::size_t at = first; at < run.size(); at += stride) {
      if (!holds(run[at])) return false;
    }
    return true;
  });
}

bool is_joined_step(std::string_view cell) {
  return std::ranges::count(cell, '/') == 1 && !cell.starts_with('/') && !cell.ends_with('/');
}

/// Why the runs may not be of the kind that was asked for, or nothing.
std::string_view doubt_about_kind(std::span<const Cells> runs, std::size_t first_input,
                                  const Alphabet& known) {
  const auto is_known_input = [&](const std::string& cell) { return known.inputs.find(cell).exists(); };
  if (known.inputs.size() > 0 && all_cells(runs, first_input, 2, is_known_input)) return {};
  if (roles_overlap(runs, first_input)) {
    return "the same symbols stand for inputs and for outputs: use [[--chain]] if these runs list outputs "
           "alone";
  }
  if (unfinished_share(runs, first_input) <= most_unfinished_runs) return {};
  return first_input == 0
             ? "many runs end on an input: leave out [[--mealy]] if they start with an output"
             : "many runs end on an input: use [[--mealy]] if they have no initial output, or [[--chain]] "
               "if they list outputs alone";
}

}  // namespace

std::optional<Columns> header_columns(const CsvRow& row, TraceKind kind) {
  const auto column = [&](std::string_view name) -> std::optional<std::size_t> {
    const auto is_named = [&](std::string_view cell) {
      return cell.size() == name.size() && lower_case(cell) == name;
    };
    if (std::ranges::count_if(row.cells, is_named) != 1) return std::nullopt;
    return std::ranges::find_if(row.cells, is_named) - row.cells.begin();
  };
  const auto run = column("run");
  if (!run) return std::nullopt;
  const auto input = column("input");
  const auto output = column("output");
  if (!output || (!input && kind != TraceKind::chain)) return std::nullopt;
  return Columns{.run = *run, .input = kind == TraceKind::chain ? std::nullopt : input, .output = *output};
}

TraceLayout find_layout(const CsvReader& reader, const TraceOptions& options, const Alphabet& alphabet) {
  if (options.is_log) return {};
  TraceLayout layout{.separator = find_separator(reader, options)};
  if (options.literal) return layout;
  const Sample sample = take_sample(reader.preview(layout.separator), options.kind);
  layout.header_line = sample.header_line;
  if (sample.runs.empty()) return layout;

  const auto refuse = [&](std::string_view doubt) {
    reader.fail(sample.first_line, fmt::format("{}, or [[--literal]] to read the file as it stands", doubt));
  };
  if (std::ranges::all_of(sample.runs, [](const Cells& run) { return run.size() == 1; })) {
    refuse("every line is a single symbol: use [[--separator]] if it is not commas that part them");
  }
  if (starts_with_title(sample.runs)) {
    refuse(
        "this line shares no symbol with the others, like a title or a header other than run,input,output: "
        "put '# ' before it");
  }
  if (options.kind == TraceKind::mdp && seems_backwards(sample.runs)) {
    options.warn(
        fmt::format("the runs start differently but all end on '{}': they are read from left to right, "
                    "so reverse any that are written newest first",
                    abridged(sample.runs.front().back())));
  }
  if (options.kind == TraceKind::chain) return layout;
  const std::size_t first_input = options.kind == TraceKind::mdp ? 1 : 0;
  if (const std::string_view doubt = doubt_about_kind(sample.runs, first_input, alphabet); !doubt.empty()) {
    layout.joins_steps = all_cells(sample.runs, first_input, 1, is_joined_step);
    if (!layout.joins_steps) refuse(doubt);
  }
  return layout;
}

}  // namespace assay
