#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/formats/traces/rows.hpp"

namespace assay {

/// Streams CSV as in RFC 4180. It skips empty rows, and comments: lines that start with `#` and a space.
class CsvReader final : public Rows {
 public:
  CsvReader(OpenText text, std::size_t longest_row);

  /// A reader of whole lines from the start of the file, enough to tell its layout by. Call before `next`.
  CsvReader preview(char separator) const;
  /// The text of the `preview`.
  std::string_view opening() const;

  char separator() const { return separator_; }
  void separate_by(char separator) { separator_ = separator; }
  /// From here on, rows are events. A comment with `width` cells could be one, and is refused.
  void expect_events(std::size_t width);

  bool next(Row& row) override;
  const Origin& origin() const override { return origin_; }
  bool ended_in_quotes() const override { return ended_in_quotes_; }

 private:
  CsvReader() = default;

  bool refill();
  std::size_t line_end(std::size_t from);
  void split_plain(std::string_view line, Row& row) const;
  bool split_quoted(std::size_t& end, Row& row);
  bool take_quoted(std::size_t& at, std::size_t& end);
  std::string_view unread() const { return std::string_view(text_).substr(start_); }

  Origin origin_;
  std::optional<TextFile> file_;
  std::string text_;
  std::size_t start_ = 0;  ///< Of the current row. Other positions count from here, so they outlast a refill.
  std::size_t line_ = 0;
  std::size_t open_row_ = 0;  ///< The line of the row whose quotes are being read, if there is one.
  std::size_t longest_row_ = longest_run;
  std::size_t event_width_ = 0;
  std::string unquoted_;
  std::vector<std::size_t> cell_ends_;
  char separator_ = ',';
  char newline_ = '\n';
  bool ended_in_quotes_ = false;
};

/// Adds a cell that `CsvReader` and `unguarded` read back as `symbol`, and that a spreadsheet takes as text.
void append_cell(std::string& text, std::string_view symbol);

/// Takes off the apostrophe that keeps a spreadsheet from running a cell as a formula.
std::string_view without_apostrophe(std::string_view cell);
inline std::string_view unguarded(std::string_view cell) {
  return cell.starts_with('\'') ? without_apostrophe(cell) : cell;
}

}  // namespace assay
