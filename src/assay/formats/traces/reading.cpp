#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "assay/base/stopping.hpp"
#include "assay/base/text.hpp"
#include "assay/formats/traces.hpp"
#include "assay/formats/traces/layout.hpp"
#include "assay/formats/traces/symbols.hpp"

namespace assay {
namespace {

using Consumer = std::function<void(const Run&)>;

class TraceReader {
 public:
  TraceReader(const std::string& path, const TraceOptions& options, Alphabet& alphabet,
              const Consumer& consume)
      : path_(path),
        options_(options),
        consume_(consume),
        csv_(path),
        symbols_(options, alphabet),
        layout_(find_layout(csv_, options, alphabet)) {
    csv_.separate_by(layout_.separator);
  }

  void read() {
    layout_.header_line > 0 ? read_table() : read_lines();
    if (csv_.ended_in_quotes() && !options_.is_log)
      warn(row_.line, "the last line is cut off, and was left out");
    if (runs_ == 0 && !options_.is_log) throw InputError(fmt::format("{} holds no runs", path_));
    if (unfinished_runs_ > 0 && options_.is_log) {
      throw InputError(fmt::format("{}:{}: this is no run of a log", path_, first_unfinished_line_));
    }
    if (const std::string twins = symbols_.look_alikes(); !twins.empty() && !options_.is_log) {
      options_.warn(fmt::format("{}: {} look alike, but count as different symbols", path_, twins));
    }
    if (unfinished_runs_ > 0) {
      warn(first_unfinished_line_,
           fmt::format("a last input with no output was left out ({} in all)", unfinished_runs_));
    }
  }

 private:
  struct PendingRun {
    Run run;
    std::size_t line = 0;
    bool has_ended = false;
  };

  void warn(std::size_t line, std::string_view message) const {
    options_.warn(fmt::format("{}:{}: {}", path_, line, message));
  }

  template <class Action>
  void on_line(std::size_t line, Action action) {
    try {
      action();
    } catch (const InputError& error) {
      csv_.fail(line, error.what());
    }
  }

  void pass_on(const Run& run) {
    ++runs_;
    poll_.after(run.cost());
    consume_(run);
  }

  void note_unfinished_run() {
    if (unfinished_runs_++ == 0) first_unfinished_line_ = row_.line;
  }

  bool is_cut_off(std::string_view output) const {
    if (row_.is_terminated || !symbols_.is_cut_short(output)) return false;
    warn(row_.line, fmt::format("the file ends in the middle of '{}', which was left out", abridged(output)));
    return true;
  }

  void read_lines() {
    Run run;
    std::size_t footer_line = 0;
    while (csv_.next(row_) && (row_.is_terminated || !options_.is_log)) {
      on_line(row_.line, [&] {
        if (layout_.joins_steps) split_steps();
        if (ends_on_output(row_.cells) && is_cut_off(row_.cells.back())) row_.cells.pop_back();
        if (row_.cells.empty()) return;
        footer_line = looks_like_footer() ? row_.line : 0;
        decode(row_.cells, run);
        pass_on(run);
      });
    }
    if (footer_line > 0) {
      csv_.fail(footer_line,
                "the last line shares no symbol with the others, like a total or a note: put '# ' before it, "
                "or use [[--literal]] to read it as a run");
    }
  }

  bool looks_like_footer() const {
    constexpr std::size_t runs_that_show_every_start = 10;
    return !options_.is_log && !options_.literal && runs_ >= runs_that_show_every_start &&
           symbols_.are_all_new(row_.cells);
  }

  std::size_t first_step_cell() const { return options_.kind == TraceKind::mealy ? 0 : 1; }

  bool ends_on_output(CellSpan cells) const {
    return options_.kind == TraceKind::chain || (cells.size() - first_step_cell()) % 2 == 0;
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

  void decode(CellSpan cells, Run& run) {
    run.initial = symbols_.initial_output(options_.kind == TraceKind::mealy ? blank_output : cells.front());
    run.steps.clear();
    const bool is_finished = ends_on_output(cells);
    cells = cells.subspan(first_step_cell());
    if (options_.kind == TraceKind::chain) {
      for (const std::string_view cell : cells)
        run.steps.push_back({symbols_.input(chain_input), symbols_.output(cell)});
      return;
    }
    if (!is_finished) note_unfinished_run();
    Step step{.output = run.initial};
    for (std::size_t at = 0; at + 1 < cells.size(); at += 2) {
      if (!is_finished && !options_.literal) symbols_.require_no_output(cells[at]);
      step = symbols_.step(step.output, symbols_.input(cells[at]), cells[at + 1]);
      run.steps.push_back(step);
    }
    if (!is_finished && !options_.literal && row_.is_terminated) symbols_.require_no_output(cells.back());
  }

  /// The rows of different runs may be mixed, so no run is complete before the file is.
  void read_table() {
    while (csv_.next(row_) && row_.line < layout_.header_line) continue;
    const Columns columns = *header_columns(row_, options_.kind);
    const std::size_t width = std::max({columns.run, columns.output, columns.input.value_or(0)}) + 1;
    while (csv_.next(row_)) {
      const bool ends_with_output = row_.cells.size() == columns.output + 1;
      if (header_columns(row_, options_.kind) || (ends_with_output && is_cut_off(row_.cells.back())))
        continue;
      if (!row_.is_terminated && row_.cells.size() < width && columns.input.value_or(0) < width - 1) {
        warn(row_.line, "the last line is cut off, and was left out");
        break;
      }
      row_.cells.resize(width);
      const std::string_view input = columns.input ? row_.cells[*columns.input] : std::string_view();
      on_line(row_.line, [&] { add_row(row_.cells[columns.run], input, row_.cells[columns.output]); });
    }
    for (PendingRun& pending : pending_) {
      on_line(pending.line, [&] { pass_on(std::exchange(pending.run, {})); });
    }
  }

  void add_row(std::string_view name, std::string_view input, std::string_view output) {
    if (input.empty() && output.empty()) throw InputError("this row has neither an input nor an output");
    // A spreadsheet often names a run on its first row only.
    if (name.empty()) name = last_name_;
    if (name != last_name_) last_name_ = name;
    const auto known = run_named_.find(name);
    const bool is_new = known == run_named_.end();
    if (options_.kind == TraceKind::chain && !is_new) input = chain_input;
    if (input.empty()) {
      if (options_.kind == TraceKind::mealy) throw InputError("this row has no input: leave out [[--mealy]]");
      start_run(name, output);
    } else if (!is_new) {
      add_step(pending_[known->second], input, output);
    } else if (options_.kind == TraceKind::mealy) {
      add_step(start_run(name, blank_output), input, output);
    } else {
      throw InputError(fmt::format(
          "run '{}' starts with an input: use [[--mealy]] if runs have no initial output", abridged(name)));
    }
  }

  PendingRun& start_run(std::string_view name, std::string_view output) {
    run_named_.insert_or_assign(std::string(name), pending_.size());
    return pending_.emplace_back(Run{.initial = symbols_.initial_output(output)}, row_.line);
  }

  void add_step(PendingRun& pending, std::string_view input, std::string_view output) {
    if (pending.has_ended) throw InputError("an earlier row of this run has no output");
    pending.has_ended = output.empty();
    if (pending.has_ended) return note_unfinished_run();
    pending.run.steps.push_back({symbols_.input(input), symbols_.output(output)});
  }

  const std::string& path_;
  const TraceOptions& options_;
  const Consumer& consume_;
  CsvReader csv_;
  CellSymbols symbols_;
  TraceLayout layout_;
  CsvRow row_;
  StopPoll poll_;
  std::size_t runs_ = 0;
  std::size_t unfinished_runs_ = 0;
  std::size_t first_unfinished_line_ = 0;

  std::vector<PendingRun> pending_;
  ByText<std::size_t> run_named_;
  std::string last_name_;
};

}  // namespace

void read_traces(const std::string& path, const TraceOptions& options, Alphabet& alphabet,
                 const Consumer& consume) {
  TraceReader(path, options, alphabet, consume).read();
}

}  // namespace assay
