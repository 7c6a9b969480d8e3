#include "assay/formats/recording.hpp"

#include <algorithm>

#include "assay/formats/events/readers.hpp"
#include "assay/formats/extensions.hpp"
#include "assay/formats/traces/csv.hpp"
#include "assay/formats/traces/frame_rows.hpp"
#include "assay/formats/traces/layout.hpp"
#include "assay/formats/traces/lines.hpp"

namespace assay {
namespace {

std::string_view without_leading_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

bool opens_as_xml(std::string_view text) {
  const auto opens = [&](std::string_view tag) { return without_leading_space(text).starts_with(tag); };
  return opens("<?xml ") || opens("<!--") || opens("<!DOCTYPE ") || opens("<log ") || opens("<log>");
}

/// An array of objects counts too, so that it is refused by name.
bool opens_as_json(std::string_view text) {
  text = without_leading_space(text);
  if (text.starts_with('[')) text = without_leading_space(text.substr(1));
  return text.starts_with('{') && without_leading_space(text.substr(1)).starts_with('"');
}

}  // namespace

class Recording::Reader {
 public:
  Reader(TraceOptions options, const Alphabet& known)
      : options_(std::move(options)), columns_(parse_columns(options_.columns)) {
    runs.alphabet.inputs = known.inputs;
    runs.alphabet.measures = known.measures;
  }

  void read_file(const std::string& path) {
    OpenText text(path);
    if (options_.is_log && text.file.is_compressed())
      throw InputError(path + " is gzipped, and a log must be plain text to be added to");
    const bool is_plain = options_.is_log || (options_.literal && !columns_);
    if (!is_plain && (has_extension(path, {".xes"}) || opens_as_xml(text.unread)))
      return read_xes(std::move(text), events(xes_columns(columns_)));
    if (!is_plain && (has_extension(path, {".jsonl", ".ndjson"}) || opens_as_json(text.unread)))
      return read_json_lines(std::move(text), events(columns_.value_or(default_columns(options_.kind))));

    CsvReader csv(std::move(text), columns_ ? longest_event : longest_run);
    if (const auto header = is_plain ? std::nullopt : find_header(csv, options_, columns_)) {
      csv.expect_events(columns_ ? header->names.size() : 0);
      for (Row row; csv.next(row) && row.line < header->line;) continue;
      return read_table(csv, *header, events(columns_.value_or(default_columns(options_.kind))));
    }
    csv.separate_by(options_.is_log ? ',' : find_separator(csv, options_));
    CsvReader preview = csv.preview(csv.separator());
    read_runs(csv, preview);
  }

  void read_frame(const Frame& frame) {
    FrameRows rows(frame);
    if (columns_ || (frame.has_header && !options_.literal))
      return read_table(rows, {frame.names}, events(columns_.value_or(default_columns(options_.kind))));
    FrameRows preview(frame);
    read_runs(rows, preview);
  }

  void read_lists(const std::function<std::optional<std::vector<std::string>>()>& next_run) {
    if (columns_) throw InputError("[[--columns]] is for a file or a data frame, not for a list of runs");
    finish();
    assay::read_lists(next_run, options_, runs);
  }

  void finish() {
    if (events_) std::move(*events_).finish();
    events_.reset();
  }

  RunTape runs;

 private:
  void read_runs(Rows& rows, Rows& preview) {
    finish();
    read_lines(rows, preview, options_, runs);
  }

  /// Files whose columns were named form one log. Others each number their runs afresh.
  EventLog& events(const Columns& columns) {
    if (events_ && (!columns.were_named || events_->columns() != columns)) finish();
    if (!events_) events_.emplace(columns, options_, runs);
    return *events_;
  }

  TraceOptions options_;
  std::optional<Columns> columns_;
  std::optional<EventLog> events_;
};

Recording::Recording(TraceOptions options, const Alphabet& known)
    : reader_(std::make_unique<Reader>(std::move(options), known)) {}
Recording::Recording(Recording&&) noexcept = default;
Recording& Recording::operator=(Recording&&) noexcept = default;
Recording::~Recording() = default;

void Recording::read_file(const std::string& path) {
  reader_->read_file(path);
}

void Recording::read_frame(const Frame& frame) {
  reader_->read_frame(frame);
}

void Recording::read_lists(const std::function<std::optional<std::vector<std::string>>()>& next_run) {
  reader_->read_lists(next_run);
}

void Recording::finish() {
  reader_->finish();
}

void Recording::add_inputs(Alphabet& alphabet) const {
  reader_->runs.add_inputs(alphabet);
}

const std::vector<Measure>& Recording::measures() const {
  return reader_->runs.alphabet.measures;
}

const std::string& Recording::period() const {
  return reader_->runs.period;
}

void Recording::pass_on(Alphabet& alphabet, const std::function<void(const Run&)>& consume) && {
  RunTape runs = std::move(reader_->runs);
  std::move(runs).pass_on(alphabet, consume);
}

void read_traces(const std::string& path, const TraceOptions& options, Alphabet& alphabet,
                 const std::function<void(const Run&)>& consume) {
  Recording recording(options, alphabet);
  recording.read_file(path);
  recording.finish();
  std::move(recording).pass_on(alphabet, consume);
}

}  // namespace assay
