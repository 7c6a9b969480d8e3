#include "assay/formats/traces/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <unordered_set>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/formats/events/columns.hpp"

namespace assay {
namespace {

using Cells = std::vector<std::string>;
using SymbolSet = std::unordered_set<std::string_view>;

/// So many runs show the ways in which they start.
constexpr std::size_t enough_runs = 10;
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

struct Sample {
  std::vector<Cells> runs;  ///< Without their measurements.
  std::vector<std::size_t> widths;
  std::vector<std::size_t> lines;
};

Sample take_sample(Rows& preview, const Alphabet& alphabet) {
  Sample sample;
  Row row;
  std::vector<double> measured;
  std::string rest;
  for (std::size_t cells = 0; cells < sampled_cells && preview.next(row); cells += row.cells.size()) {
    Cells& run = sample.runs.emplace_back();
    for (const std::string_view cell : row.cells)
      run.emplace_back(split_measurements(cell, alphabet.measures, measured, rest));
    sample.widths.push_back(row.width);
    sample.lines.push_back(row.line);
  }
  return sample;
}

/// The row that heads a table: those below are as wide, and none has one of its words in the same column.
std::optional<std::size_t> find_foreign_header(const Sample& sample) {
  const std::span<const Cells> rows = sample.runs;
  for (std::size_t at = 0; at + 1 < rows.size() && at <= longest_title; ++at) {
    const Cells& names = rows[at];
    const auto below = rows.subspan(at + 1);
    const auto as_wide = std::ranges::count(std::span(sample.widths).subspan(at + 1), sample.widths[at]);
    const auto repeats_some = [&](const Cells& row) {
      if (row == names) return false;
      for (std::size_t column = 0; column < std::min(row.size(), names.size()); ++column) {
        if (!row[column].empty() && row[column] == names[column]) return true;
      }
      return false;
    };
    // A header has only titles above it.
    if (std::ranges::any_of(below, repeats_some)) return std::nullopt;
    if (enough_runs * std::ranges::count(below, names) > below.size()) return std::nullopt;
    const auto longer =
        std::ranges::count_if(below, [&](const Cells& row) { return row.size() > names.size(); });
    const bool has_number =
        std::ranges::any_of(names, [](const std::string& name) { return to_number(name).has_value(); });
    if (names.size() < 2 || has_number || 2 * as_wide <= std::ssize(below) || 2 * longer > std::ssize(below))
      continue;
    if (below.size() >= enough_runs || sounds_like_header(names)) return at;
  }
  return std::nullopt;
}

/// A table without its header: rows of one width whose first cells vary, and hardly show anywhere else.
bool starts_with_ids(const Sample& sample) {
  constexpr std::size_t widest_table = 100;
  const std::size_t width = sample.widths.back();
  if (width > widest_table || 10 * std::ranges::count(sample.widths, width) < 9 * std::ssize(sample.widths))
    return false;
  SymbolSet starts;
  std::size_t early_starts = 0;
  for (std::size_t at = 0; at < sample.runs.size(); ++at) {
    starts.insert(sample.runs[at].front());
    if (2 * at < sample.runs.size()) early_starts = starts.size();
  }
  // The outputs of a random reset soon have all shown, whereas new ids keep coming.
  if (starts.size() < enough_runs || 4 * early_starts > 3 * starts.size()) return false;
  SymbolSet recurring;
  for (const Cells& run : sample.runs) {
    for (const std::string& cell : std::span(run).subspan(1)) {
      if (starts.contains(cell)) recurring.insert(cell);
    }
  }
  return enough_runs * recurring.size() < starts.size();
}

/// Abbadingo's lines are a label, a length and that many symbols; those of PAutomaC and SPiCe lack the label.
/// A first line counts the words and the letters.
bool has_counted_words(std::span<const Cells> runs) {
  std::vector<Cells> lines(runs.begin(), runs.end());
  for (Cells& line : lines) {
    if (line.size() > 1) continue;
    const std::string text = std::exchange(line, {}).front();
    for (std::string_view rest = text; !trimmed(rest).empty();)
      line.emplace_back(take_until(rest = trimmed(rest), ' '));
  }
  const Cells& first = lines.front();
  const bool has_totals = first.size() == 2 && to_count(first[0]) && to_count(first[1]);
  const auto words = std::span(lines).subspan(has_totals ? 1 : 0);
  if (words.empty()) return false;
  const bool vary =
      std::ranges::any_of(words, [&](const Cells& line) { return line.size() != words.front().size(); });
  const auto counts_at = [&](std::size_t at) {
    return std::ranges::all_of(words, [&](const Cells& line) {
      return line.size() > at && to_count(line[at]) == line.size() - at - 1;
    });
  };
  return (has_totals || (vary && words.size() > 2)) && (counts_at(0) || counts_at(1));
}

/// The symbols that runs connect, by union and find. An input and an output of one name stay apart.
class SymbolGroups {
 public:
  explicit SymbolGroups(const Alphabet& alphabet)
      : parents_(alphabet.outputs.size() + alphabet.inputs.size()) {
    std::ranges::iota(parents_, 0);
  }

  std::size_t group(std::size_t symbol) {
    while (parents_[symbol] != symbol) symbol = parents_[symbol] = parents_[parents_[symbol]];
    return symbol;
  }
  void join(std::size_t symbol, std::size_t other) { parents_[group(other)] = group(symbol); }
  std::size_t size() const { return parents_.size(); }

 private:
  std::vector<std::size_t> parents_;
};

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
  const auto starts_like_first = [&](const Cells& run) {
    return run.front() == runs.front().front() || run.front() == continued_reply;
  };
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

std::string possible_separators(const TraceOptions& options) {
  if (options.separator.empty()) return ",;\t|";
  if (options.separator == "tab" || options.separator == "\\t") return "\t";
  if (options.separator.size() == 1 && !std::string_view("\"\r\n").contains(options.separator[0]))
    return options.separator;
  throw InputError("[[--separator]] takes one character, or 'tab'");
}

char find_separator(const CsvReader& reader, const TraceOptions& options) {
  if (!options.separator.empty()) return possible_separators(options).front();
  if (options.literal) return ',';

  const auto [comma, semicolon, tab, bar] = usual_separators(reader.opening(), ",;\t|");
  // A bar is at home inside symbols, so it counts only where nothing else does.
  if (comma + semicolon + tab > 1) {
    reader.origin().fail(
        1, fmt::format("lines have both {} and {}; say which parts the symbols with [[--separator]]",
                       comma ? "commas" : "tabs", semicolon ? "semicolons" : "tabs"));
  }
  if (semicolon || tab) return semicolon ? ';' : '\t';
  return bar && !comma ? '|' : ',';
}

TraceLayout check_layout(Rows& preview, const TraceOptions& options, const Alphabet& alphabet) {
  TraceLayout layout;
  const Sample sample = take_sample(preview, alphabet);
  if (sample.runs.empty()) return layout;

  const Origin& origin = preview.origin();
  if (has_counted_words(sample.runs)) {
    origin.fail(
        sample.lines.front(),
        "each line counts its symbols, as in Abbadingo's and PAutomaC's files, which are not supported: "
        "write each run with its outputs and without the counts");
  }
  if (const auto header = find_foreign_header(sample)) {
    const Cells& names = sample.runs[*header];
    origin.fail(sample.lines[*header],
                describe_mismatch(names, sample.runs[*header + 1], default_columns(options.kind)) +
                    (sounds_like_header(names) ? "" : ". If it is no table, use [[--literal]]"));
  }
  const auto refuse = [&](std::string_view doubt) {
    origin.fail(sample.lines.front(),
                fmt::format("{}, or [[--literal]] to read the file as it stands", doubt));
  };
  if (starts_with_ids(sample)) {
    refuse("the lines start with ids or times, like the rows of a table: use a header and [[--columns]]");
  }
  if (std::ranges::all_of(sample.runs, [](const Cells& run) { return run.size() == 1; })) {
    refuse(
        "every line is a single symbol: use [[--columns output=NAME]] if they are one run under a header, "
        "[[--separator]] if it is not commas that part them");
  }
  if (starts_with_title(sample.runs)) {
    refuse(
        "this line shares no symbol with the others, like a title: "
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

std::optional<std::size_t> find_title(const RunTape& runs, std::size_t first_step, TraceKind kind) {
  SymbolGroups groups(runs.alphabet);
  const std::size_t first_input = runs.alphabet.outputs.size();
  // The first symbol that each line really has. All those of a Mealy machine start alike.
  std::vector<std::uint32_t> starts;
  bool has_start = false;
  for (const auto [input, output] : std::span(runs.tape).subspan(first_step)) {
    if (!input.exists()) {
      starts.push_back(static_cast<std::uint32_t>(output));
      has_start = kind != TraceKind::mealy;
      continue;
    }
    if (!std::exchange(has_start, true)) starts.back() = static_cast<std::uint32_t>(first_input + input);
    groups.join(starts.back(), output);
    if (kind != TraceKind::chain) groups.join(starts.back(), first_input + input);
  }
  std::vector<std::size_t> runs_in_group(groups.size());
  std::vector<std::size_t> runs_from(groups.size());
  for (const std::size_t start : starts) {
    ++runs_in_group[groups.group(start)];
    ++runs_from[start];
  }
  const auto largest = std::ranges::max_element(runs_in_group);
  if (*largest < enough_runs) return std::nullopt;
  const auto is_usual = [&](std::size_t start) {
    // The protocol's `!died` may be all of a run.
    return &runs_in_group[groups.group(start)] == &*largest ||
           (start < first_input && runs.alphabet.outputs[OutputId(start)].starts_with('!'));
  };
  // Where some runs start as no other does, one more such start is no surprise, unless it ends the file.
  const bool expects_news = std::ranges::any_of(
      starts, [&](std::size_t start) { return runs_from[start] == 1 && is_usual(start); });
  if (!expects_news && enough_runs * (starts.size() - *largest) <= *largest) {
    const auto title = std::ranges::find_if_not(starts, is_usual);
    if (title != starts.end()) return title - starts.begin();
  }
  return runs_in_group[groups.group(starts.back())] == 1 && !is_usual(starts.back())
             ? std::optional(starts.size() - 1)
             : std::nullopt;
}

}  // namespace assay
