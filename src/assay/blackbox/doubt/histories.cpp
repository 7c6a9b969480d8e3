#include "assay/blackbox/doubt/histories.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr Depth full_depth{3, 3, 6};
/// About as many sequences as three of three inputs.
constexpr std::uint32_t depth_for_two_inputs = 5;
/// Each sequence needs its own experiments. This allows three of six inputs, or two of sixteen.
constexpr double most_sequences = 256;
/// So does each pair of a sequence and a state, and most states take many steps to reach.
constexpr double most_pairs = 1500;
/// Counts are kept for each history and transition, and planning walks them all.
constexpr double most_counts = 400'000;

}  // namespace

Depth affordable_depth(std::size_t input_count, std::size_t state_count, std::size_t transition_count) {
  const auto inputs = static_cast<double>(input_count);
  const double most_histories = most_counts / static_cast<double>(transition_count);
  Depth depth = full_depth;
  if (input_count == 2) depth.any_inputs = depth_for_two_inputs;
  while (depth.any_inputs > 1 && (std::pow(inputs, depth.any_inputs) > most_sequences ||
                                  std::pow(inputs, depth.any_inputs - 1) > most_histories)) {
    --depth.any_inputs;
  }
  while (depth.same_input > depth.any_inputs && inputs * (depth.same_input - 1) > most_histories)
    --depth.same_input;
  depth.in_each_state = std::min(depth.any_inputs, full_depth.in_each_state);
  while (depth.in_each_state > 1 && state_count * std::pow(inputs, depth.in_each_state) > most_pairs)
    --depth.in_each_state;
  return depth;
}

Histories::Histories(std::size_t input_count, Depth depth) : input_count_(input_count), depth_(depth) {
  for (std::size_t at = 0; at < size(); ++at) {
    const HistoryId history(at);
    for (const InputId input : Indices<InputId>{0, input_count}) {
      const HistoryId fallback = history == empty ? empty : after(shortened(history), input);
      std::vector<InputId> longer = inputs_[history];
      longer.push_back(input);
      const bool repeats = std::ranges::count(longer, input) == std::ssize(longer);
      if (longer.size() >= (repeats ? depth.same_input : depth.any_inputs)) {
        after_.push_back(fallback);
        continue;
      }
      after_.emplace_back(size());
      inputs_.push_back(std::move(longer));
      shortened_.push_back(fallback);
    }
  }
}

bool Histories::covers(HistoryId history, InputId input) const {
  return inputs_[history].size() < depth_.any_inputs || inputs_[history].back() == input;
}

bool Histories::covers_in_each_state(HistoryId history, InputId input) const {
  const std::vector<InputId>& before = inputs_[history];
  return before.size() < depth_.in_each_state || std::ranges::count(before, input) == std::ssize(before);
}

std::size_t match_after(std::span<const InputId> pattern, std::size_t matched, InputId input) {
  for (std::size_t length = std::min(matched + 1, pattern.size()); length > 0; --length) {
    if (pattern[length - 1] == input &&
        std::ranges::equal(pattern.first(length - 1), pattern.first(matched).last(length - 1))) {
      return length;
    }
  }
  return 0;
}

}  // namespace assay
