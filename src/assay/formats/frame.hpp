#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

namespace assay {

/// A table that the caller holds by columns, such as a data frame.
struct Frame {
  /// Cells as text, end to end. A missing value is empty.
  struct Cells {
    std::string text;
    std::vector<std::size_t> ends;
  };

  std::vector<std::string> names;
  /// False if the columns are only numbered, so that each row may be a run.
  bool has_header = true;
  std::size_t rows = 0;
  /// Adds the cells of one column, from row `first` up to `last`. Only the columns in use are asked for.
  std::function<void(std::size_t column, std::size_t first, std::size_t last, Cells& cells)> read;
};

}  // namespace assay
