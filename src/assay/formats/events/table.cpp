#include <fmt/format.h>

#include <algorithm>

#include "assay/base/text.hpp"
#include "assay/formats/events/readers.hpp"
#include "assay/formats/traces/layout.hpp"

namespace assay {
namespace {

std::vector<std::string> names_in(const Row& row) {
  std::vector<std::string> names(row.cells.begin(), row.cells.end());
  names.resize(row.width);
  return names;
}

std::size_t named_count(const Header& header) {
  return header.names.size() - std::ranges::count(header.names, "");
}

class TableReader {
 public:
  TableReader(Rows& rows, EventLog& log) : rows_(rows), log_(log), values_(log.fields().size()) {}

  void read(const Header& header) {
    if (!has_columns(header.names, log_.columns())) {
      const std::string fault =
          describe_mismatch(header.names, rows_.next(row_) ? names_in(row_) : header.names, log_.columns());
      if (header.line == 0) throw InputError(rows_.origin().name + ": " + fault);
      rows_.origin().fail(header.line, fault);
    }
    take_header(header);
    log_.begin_file(rows_.origin());
    while (rows_.next(row_)) {
      if (!is_another_header() && !is_cut_off()) add_row();
    }
    if (rows_.ended_in_quotes()) {
      if (is_strict()) rows_.origin().fail(row_.line, "a quote opens here and never closes");
      warn("the last line is cut off, and was left out");
    }
    log_.end_file();
  }

 private:
  static constexpr std::size_t no_column = SIZE_MAX;

  bool is_strict() const { return log_.columns().were_named; }
  void warn(std::string_view message) const { log_.options().warn(rows_.origin().at(row_.line, message)); }
  std::string_view cell(std::size_t column) const {
    return column < row_.cells.size() ? row_.cells[column] : std::string_view();
  }

  void take_header(const Header& header) {
    columns_.clear();
    rows_.origin().on_line(header.line, [&] {
      for (const std::string& field : log_.fields())
        columns_.push_back(find_column(header.names, field).value_or(no_column));
    });
    std::vector<std::size_t> used = columns_;
    std::erase(used, no_column);
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    rows_.need_only(used);
    used_width_ = used.back() + 1;
    width_ = least_width_ = header.names.size();
    while (header.names[least_width_ - 1].empty()) --least_width_;
    for (const std::string& name : header.names) header_names_.emplace(name, true);
  }

  /// Files that were joined end to end each bring their header, perhaps in another order.
  bool is_another_header() {
    if (row_.width == width_ && !header_names_.contains(cell(columns_[EventLog::output_field]))) return false;
    const std::string& output = log_.columns().output;
    if (!std::ranges::contains(row_.cells, output.size(), &std::string_view::size)) return false;
    const Header header{names_in(row_), row_.line};
    if (!has_columns(header.names, log_.columns())) return false;
    // With few columns named, an event may have the same words, but hardly all of a header's.
    const auto is_known = [&](const std::string& name) { return header_names_.contains(name); };
    if (row_.width == width_ && !std::ranges::all_of(header.names, is_known) && log_.columns().run.empty())
      return false;
    take_header(header);
    return true;
  }

  bool is_cut_off() const {
    if (row_.is_terminated) return false;
    if (row_.width == columns_[EventLog::output_field] + 1 && log_.is_cut_short(cell(row_.width - 1))) {
      warn(fmt::format("the file ends in the middle of '{}', which was left out",
                       abridged(cell(row_.width - 1))));
      return true;
    }
    if (is_strict() || row_.cells.size() >= used_width_ || columns_[EventLog::input_field] == used_width_ - 1)
      return false;
    warn("the last line is cut off, and was left out");
    return true;
  }

  void add_row() {
    // A cell too many or too few may have moved the others.
    if (row_.cells.size() > width_ || (is_strict() && row_.width < least_width_)) {
      rows_.origin().fail(row_.line,
                          fmt::format("this row has {} cells, but the header has {}: is a quote or a "
                                      "separator missing, or is this a title?",
                                      row_.width, width_));
    }
    for (std::size_t field = 0; field < columns_.size(); ++field)
      values_[field] = unguarded(cell(columns_[field]));
    log_.add(values_, row_.line);
  }

  Rows& rows_;
  EventLog& log_;
  Row row_;
  std::vector<std::size_t> columns_;  ///< By field.
  std::vector<std::string_view> values_;
  std::size_t width_ = 0;
  std::size_t least_width_ = 0;  ///< Up to the last column that has a name.
  std::size_t used_width_ = 0;
  ByText<bool> header_names_;
};

}  // namespace

std::optional<Header> find_header(CsvReader& csv, const TraceOptions& options,
                                  const std::optional<Columns>& named) {
  const Columns columns = named.value_or(default_columns(options.kind));
  std::optional<Header> best;
  std::pair<bool, std::size_t> best_rank;
  for (const char separator : possible_separators(options)) {
    CsvReader preview = csv.preview(separator);
    try {
      Row row;
      for (std::size_t rows = 0; rows <= longest_title && preview.next(row); ++rows) {
        if (!named && !std::ranges::contains(row.cells, columns.output, lower_case)) continue;
        const Header header{names_in(row), row.line};
        const std::pair rank(has_columns(header.names, columns), named_count(header));
        if (rank > best_rank && (named || rank.first)) {
          best = header;
          best_rank = rank;
          csv.separate_by(separator);
        }
        if (rank.first) break;
      }
    } catch (const InputError&) {
      // Under the wrong separator, quotes seem misplaced. Under the right one, the reading will say so.
      continue;
    }
  }
  if (named && !best) {
    for (Row row; csv.next(row);) return Header{names_in(row), row.line};
    throw InputError(csv.origin().name + " holds no runs");
  }
  return best;
}

void read_table(Rows& rows, const Header& header, EventLog& log) {
  TableReader(rows, log).read(header);
}

}  // namespace assay
