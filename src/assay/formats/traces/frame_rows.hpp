#pragma once

#include "assay/formats/frame.hpp"
#include "assay/formats/traces/rows.hpp"

namespace assay {

/// Reads a frame in blocks of rows. They are numbered from 0, as Python does.
class FrameRows final : public Rows {
 public:
  explicit FrameRows(const Frame& frame);

  bool next(Row& row) override;
  const Origin& origin() const override { return origin_; }
  void need_only(std::span<const std::size_t> columns) override { needed_.assign_range(columns); }

 private:
  void need_all();
  void load();

  const Frame& frame_;
  Origin origin_{"the data frame", ", row "};
  std::vector<std::size_t> needed_;
  std::vector<Frame::Cells> block_;  ///< By column.
  std::size_t first_ = 0;            ///< The block's rows are from here up to `last_`.
  std::size_t last_ = 0;
  std::size_t next_ = 0;
};

}  // namespace assay
