#include "assay/formats/traces/frame_rows.hpp"

#include <algorithm>
#include <numeric>

namespace assay {
namespace {

constexpr std::size_t rows_in_block = 1U << 14U;

}  // namespace

FrameRows::FrameRows(const Frame& frame) : frame_(frame), block_(frame.names.size()) {
  need_all();
}

void FrameRows::need_all() {
  needed_.resize(block_.size());
  std::ranges::iota(needed_, 0);
}

void FrameRows::load() {
  first_ = next_;
  last_ = std::min(first_ + rows_in_block, frame_.rows);
  for (const std::size_t column : needed_) {
    Frame::Cells& cells = block_[column];
    cells.text.clear();
    cells.ends.assign(1, 0);
    frame_.read(column, first_, last_, cells);
    ASSAY_ASSERT(cells.ends.size() == last_ - first_ + 1);
  }
}

bool FrameRows::next(Row& row) {
  while (next_ < frame_.rows) {
    if (next_ >= last_) load();
    row.width = block_.size();
    row.cells.assign(row.width, {});
    for (const std::size_t column : needed_) {
      const auto& [text, ends] = block_[column];
      const std::size_t at = next_ - first_;
      row.cells[column] = std::string_view(text).substr(ends[at], ends[at + 1] - ends[at]);
    }
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (row.cells.empty() && needed_.size() < block_.size()) {
      // Only the other columns tell an empty row from one that lacks its fields.
      need_all();
      load();
      continue;
    }
    row.line = next_++;
    if (!row.cells.empty()) return true;
  }
  return false;
}

}  // namespace assay
