#include "assay/formats/traces/lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/formats/traces/csv.hpp"
#include "assay/formats/traces/layout.hpp"
#include "assay/formats/traces/symbols.hpp"

namespace assay {
namespace {

class LineReader {
 public:
  LineReader(const TraceOptions& options, RunTape& runs, Origin origin)
      : options_(options), runs_(runs), origin_(std::move(origin)), symbols_(options, runs.alphabet) {
    runs_.origins.push_back(origin_);
  }

  void read(Rows& rows, Rows& preview) {
    const bool is_trusted = options_.is_log || options_.literal;
    const bool joins_steps = !is_trusted && check_layout(preview, options_, runs_.alphabet).joins_steps;
    const std::size_t first_run = runs_.places.size();
    const std::size_t first_step = runs_.tape.size();
    while (rows.next(row_) && (row_.is_terminated || !options_.is_log)) {
      origin_.on_line(row_.line, [&] {
        if (joins_steps) split_steps();
        for (std::string_view& cell : row_.cells) cell = unguarded(cell);
        if (ends_on_output() && is_cut_off(row_.cells.back())) row_.cells.pop_back();
        if (!row_.cells.empty()) decode();
      });
    }
    if (options_.is_log) {
      if (unfinished_runs_ > 0) origin_.fail(first_unfinished_line_, "this is no run of a log");
      return;
    }
    if (rows.ended_in_quotes()) warn(row_.line, "the last line is cut off, and was left out");
    if (runs_.places.size() == first_run) throw InputError(origin_.name + " holds no runs");
    if (const auto title = is_trusted ? std::nullopt : find_title(runs_, first_step, options_.kind)) {
      origin_.fail(runs_.places[first_run + *title].line,
                   "this line shares no symbol with the runs round it, like a title or a total: put '# ' "
                   "before it, or use [[--literal]] to read it as a run");
    }
    symbols_.warn_of_look_alikes(origin_.name);
    if (unfinished_runs_ > 0) {
      warn(first_unfinished_line_,
           fmt::format("a last input with no output was left out ({} in all)", unfinished_runs_));
    }
  }

  void read(const std::function<std::optional<std::vector<std::string>>()>& next_run) {
    while (const auto symbols = next_run()) {
      row_.cells.assign_range(*symbols);
      origin_.on_line(++row_.line, [&] {
        if (symbols->empty() || std::ranges::contains(*symbols, ""))
          throw InputError("it is empty, or has a gap");
        if (!ends_on_output()) throw InputError("its last input has no output");
        decode();
      });
    }
  }

 private:
  void warn(std::size_t line, std::string_view message) const { options_.warn(origin_.at(line, message)); }

  bool is_cut_off(std::string_view output) const {
    if (row_.is_terminated || !symbols_.is_cut_short(output)) return false;
    warn(row_.line, fmt::format("the file ends in the middle of '{}', which was left out", abridged(output)));
    return true;
  }

  std::size_t first_step_cell() const { return options_.kind == TraceKind::mealy ? 0 : 1; }

  bool ends_on_output() const {
    return options_.kind == TraceKind::chain || (row_.cells.size() - first_step_cell()) % 2 == 0;
  }

  void split_steps() {
    std::vector<std::string_view> cells(row_.cells.begin(), row_.cells.begin() + first_step_cell());
    for (std::string_view step : std::span(row_.cells).subspan(first_step_cell())) {
      cells.push_back(trimmed(take_until(step, '/')));
      cells.push_back(trimmed(step));
    }
    if (cells.back().empty()) cells.pop_back();
    row_.cells = std::move(cells);
  }

  std::string_view shown(std::string_view cell) { return symbols_.take_measurements(cell, runs_.measured); }

  void decode() {
    poll_.after(row_.cells.size());
    const std::string_view first = options_.kind == TraceKind::mealy ? blank_output : row_.cells.front();
    runs_.start(symbols_.output(shown(first)), row_.line);
    std::vector<Step>& tape = runs_.tape;
    const CellSpan cells = CellSpan(row_.cells).subspan(first_step_cell());
    if (options_.kind == TraceKind::chain) {
      for (const std::string_view cell : cells)
        tape.push_back({symbols_.input(chain_input), symbols_.output(shown(cell))});
      return;
    }
    const bool may_lack_symbol = !ends_on_output() && !options_.literal;
    if (!ends_on_output() && unfinished_runs_++ == 0) first_unfinished_line_ = row_.line;
    for (std::size_t at = 0; at + 1 < cells.size(); at += 2) {
      if (may_lack_symbol) symbols_.require_no_output(cells[at]);
      tape.push_back(symbols_.step(tape.back().output, symbols_.input(cells[at]), shown(cells[at + 1])));
    }
    if (may_lack_symbol && row_.is_terminated) symbols_.require_no_output(cells.back());
  }

  const TraceOptions& options_;
  RunTape& runs_;
  Origin origin_;
  CellSymbols symbols_;
  Row row_;
  ReadingPoll poll_{options_};
  std::size_t unfinished_runs_ = 0;
  std::size_t first_unfinished_line_ = 0;
};

}  // namespace

void read_lines(Rows& rows, Rows& preview, const TraceOptions& options, RunTape& runs) {
  LineReader(options, runs, rows.origin()).read(rows, preview);
}

void read_lists(const std::function<std::optional<std::vector<std::string>>()>& next_run,
                const TraceOptions& options, RunTape& runs) {
  LineReader(options, runs, {"recorded run", " "}).read(next_run);
}

}  // namespace assay
