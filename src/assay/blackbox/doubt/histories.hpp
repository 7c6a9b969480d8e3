#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/model/ids.hpp"

namespace assay {

/// The input sequences that a challenge covers.
struct Depth {
  std::uint32_t any_inputs = 1;     ///< Every sequence up to this length.
  std::uint32_t in_each_state = 1;  ///< Up to this length, those also in each state on its own.
  std::uint32_t same_input = 1;     ///< One input up to this many times over.
};

/// As deep as is affordable on a graph of this size.
Depth affordable_depth(std::size_t input_count, std::size_t state_count, std::size_t transition_count);

using HistoryId = Id<struct HistoryTag>;

/// What must be remembered of the latest inputs to tell which of the covered sequences the next one ends.
/// A history's id is greater than that of every shorter one.
class Histories {
 public:
  Histories(std::size_t input_count, Depth depth);

  static constexpr HistoryId empty{0};

  Depth depth() const { return depth_; }
  std::size_t size() const { return inputs_.size(); }
  Indices<HistoryId> ids() const { return {0, size()}; }
  std::span<const InputId> inputs(HistoryId history) const { return inputs_[history]; }
  HistoryId after(HistoryId history, InputId input) const { return after_[history * input_count_ + input]; }
  /// Without its oldest input.
  HistoryId shortened(HistoryId history) const { return shortened_[history]; }
  /// Whether the history followed by the input is one of the covered sequences.
  bool covers(HistoryId history, InputId input) const;
  bool covers_in_each_state(HistoryId history, InputId input) const;

 private:
  std::size_t input_count_;
  Depth depth_;
  std::vector<std::vector<InputId>> inputs_{{}};
  std::vector<HistoryId> shortened_{HistoryId()};
  std::vector<HistoryId> after_;
};

/// How many inputs of `pattern` the latest inputs match, if they matched `matched` before `input`.
std::size_t match_after(std::span<const InputId> pattern, std::size_t matched, InputId input);

}  // namespace assay
