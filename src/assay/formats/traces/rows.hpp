#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/base/error.hpp"
#include "assay/base/files.hpp"

namespace assay {

/// The longest line of one run, and of one event.
inline constexpr std::size_t longest_run = std::size_t{1'000} * 1'000'000;
inline constexpr std::size_t longest_event = std::size_t{16} * 1'000'000;

inline std::string too_long(std::size_t limit) {
  return "the line passes the limit of " + std::to_string(limit / 1'000'000) + " MB";
}

/// Where runs come from, as messages name it.
struct Origin {
  std::string name;
  std::string before_line = ":";

  std::string at(std::size_t line, std::string_view message) const {
    return name + before_line + std::to_string(line) + ": " + std::string(message);
  }
  [[noreturn]] void fail(std::size_t line, std::string_view message) const {
    throw InputError(at(line, message));
  }

  /// Gives an `InputError` of `action` its place.
  template <class Action>
  void on_line(std::size_t line, const Action& action) const {
    try {
      action();
    } catch (const InputError& error) {
      fail(line, error.what());
    }
  }
};

/// A file whose first piece has been read, to tell its format by.
struct OpenText {
  explicit OpenText(const std::string& path) : origin{path == "-" ? "standard input" : path}, file(path) {
    file.read_more(unread);
  }

  Origin origin;
  TextFile file;
  std::string unread;
};

/// Its cells are valid until the next row is read.
struct Row {
  /// Without their quotes or the spaces round them, and without the empty ones that pad the row.
  std::vector<std::string_view> cells;
  std::size_t width = 0;  ///< With those empty ones.
  std::size_t line = 0;
  bool is_terminated = true;
};

/// The rows of a CSV file or of a frame, but for the empty ones.
class Rows {
 public:
  virtual ~Rows() = default;

  virtual bool next(Row& row) = 0;
  virtual const Origin& origin() const = 0;
  /// Lets it leave the cells of other columns empty.
  virtual void need_only(std::span<const std::size_t> /*columns*/) {}
  /// Whether the file ended inside quotes, on a line that was left out for it.
  virtual bool ended_in_quotes() const { return false; }
};

}  // namespace assay
