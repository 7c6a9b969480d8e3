#include "assay/formats/traces/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "assay/base/text.hpp"

namespace assay {
namespace {

bool is_comment(std::string_view line) {
  // Excel takes a first line `sep=;` as a hint.
  return line.starts_with("# ") || trimmed(line) == "#" || trimmed(line) == "sep=;" ||
         trimmed(line) == "sep=,";
}

bool looks_like_formula(std::string_view symbol) {
  symbol.remove_prefix(std::min(symbol.find_first_not_of('\''), symbol.size()));
  return symbol.size() > 1 && std::string_view("=+-@\t\r").contains(symbol.front()) &&
         (symbol.front() == '=' || !to_number(symbol.substr(1)));
}

bool needs_quotes(std::string_view symbol) {
  static constexpr auto is_special = [] {
    std::array<bool, 256> table{};
    for (const unsigned char byte : std::string_view(",;\t\"\r\n")) table[byte] = true;
    return table;
  }();
  return std::ranges::any_of(symbol, [](unsigned char byte) { return is_special[byte]; }) ||
         trimmed(symbol).size() != symbol.size() || is_comment(symbol) || symbol.starts_with(byte_order_mark);
}

}  // namespace

CsvReader::CsvReader(OpenText text, std::size_t longest_row)
    : origin_(std::move(text.origin)),
      file_(std::move(text.file)),
      text_(std::move(text.unread)),
      longest_row_(longest_row) {
  if (!text_.contains('\n') && text_.contains('\r')) newline_ = '\r';
  line_end(0);
}

std::string_view CsvReader::opening() const {
  const std::size_t last = text_.rfind(newline_);
  return std::string_view(text_).substr(0, last == std::string::npos ? last : last + 1);
}

CsvReader CsvReader::preview(char separator) const {
  CsvReader reader;
  reader.origin_ = origin_;
  reader.text_ = opening();
  reader.separator_ = separator;
  reader.newline_ = newline_;
  return reader;
}

void CsvReader::expect_events(std::size_t width) {
  longest_row_ = longest_event;
  event_width_ = width;
}

bool CsvReader::refill() {
  if (!file_) return false;
  text_.erase(0, std::exchange(start_, 0));
  if (text_.size() > longest_row_) {
    if (open_row_ > 0)
      origin_.fail(open_row_, "a quote opens here, and does not close before " + too_long(longest_row_));
    origin_.fail(line_ + 1, too_long(longest_row_));
  }
  return file_->read_more(text_);
}

std::size_t CsvReader::line_end(std::size_t from) {
  while (true) {
    if (const std::size_t end = unread().find(newline_, from); end != std::string_view::npos) return end;
    from = unread().size();
    if (!refill()) return from;
  }
}

bool CsvReader::next(Row& row) {
  row.cells.clear();
  while (row.cells.empty()) {
    std::size_t end = line_end(0);
    if (unread().empty()) return false;
    // Files that were joined end to end keep their marks.
    if (unread().starts_with(byte_order_mark)) {
      start_ += byte_order_mark.size();
      continue;
    }
    row.line = ++line_;
    if (const std::string_view line = unread().substr(0, end); !is_comment(line)) {
      if (!line.contains('"')) {
        split_plain(line, row);
      } else if (!split_quoted(end, row)) {
        if (file_ && unread().ends_with(newline_))
          origin_.fail(row.line, "a quote opens here and never closes");
        ended_in_quotes_ = true;
        start_ = text_.size();
        return false;
      }
    } else if (event_width_ > 1 && std::cmp_equal(std::ranges::count(line, separator_) + 1, event_width_)) {
      origin_.fail(row.line, "this could be a comment or a row: delete it, or put its first cell in quotes");
    }
    open_row_ = 0;
    row.width = row.cells.size();
    row.is_terminated = end < unread().size();
    start_ += end + (row.is_terminated ? 1 : 0);
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
  }
  return true;
}

void CsvReader::split_plain(std::string_view line, Row& row) const {
  for (std::size_t end = line.find(separator_); end != std::string_view::npos; end = line.find(separator_)) {
    row.cells.push_back(trimmed(line.substr(0, end)));
    line.remove_prefix(end + 1);
  }
  row.cells.push_back(trimmed(line));
}

/// Copies the text between the quote at `at` and its partner, and moves `end` if that is on a later line.
bool CsvReader::take_quoted(std::size_t& at, std::size_t& end) {
  for (++at;; ++at) {
    const std::size_t stop = std::min(unread().substr(0, end).find('"', at), end);
    unquoted_ += unread().substr(at, stop - at);
    at = stop;
    if (at == end) {
      if (end == unread().size()) return false;
      end = line_end(end + 1);
      ++line_;
    } else {
      ++at;
      if (at == end || unread()[at] != '"') return true;
    }
    unquoted_ += unread()[at];
  }
}

bool CsvReader::split_quoted(std::size_t& end, Row& row) {
  const auto up_to_separator = [&](std::size_t at) {
    std::string_view rest = unread().substr(at, end - at);
    return take_until(rest, separator_);
  };
  unquoted_.clear();
  cell_ends_.clear();
  open_row_ = row.line;
  for (std::size_t at = 0; at <= end; at += up_to_separator(at).size() + 1) {
    if (const std::string_view cell = trimmed(up_to_separator(at)); !cell.starts_with('"')) {
      unquoted_ += cell;
    } else {
      at = cell.data() - unread().data();
      if (!take_quoted(at, end)) return false;
      if (const std::string_view stray = trimmed(up_to_separator(at)); !stray.empty()) {
        origin_.fail(
            row.line,
            fmt::format("'{}' follows a closing quote; a quote inside a quoted symbol is written twice",
                        abridged(stray)));
      }
    }
    cell_ends_.push_back(unquoted_.size());
  }
  for (std::size_t from = 0; const std::size_t to : cell_ends_) {
    row.cells.push_back(std::string_view(unquoted_).substr(from, to - from));
    from = to;
  }
  return true;
}

void append_cell(std::string& text, std::string_view symbol) {
  const bool is_quoted = needs_quotes(symbol);
  if (is_quoted) text += '"';
  if (looks_like_formula(symbol)) text += '\'';
  if (is_quoted) {
    text.append(replaced(symbol, "\"", "\"\"")).push_back('"');
  } else {
    text += symbol;
  }
}

std::string_view without_apostrophe(std::string_view cell) {
  return looks_like_formula(cell) ? cell.substr(1) : cell;
}

}  // namespace assay
