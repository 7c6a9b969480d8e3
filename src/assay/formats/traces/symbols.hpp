#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/base/stopping.hpp"
#include "assay/formats/traces.hpp"

namespace assay {

using CellSpan = std::span<const std::string_view>;

struct TextHash : boost::hash<std::string_view> {
  using is_transparent = void;
  using is_avalanching = std::true_type;
};
template <class Value>
using ByText = boost::unordered_flat_map<std::string, Value, TextHash, std::equal_to<>>;

/// Lets the user stop a long reading.
class ReadingPoll {
 public:
  explicit ReadingPoll(const TraceOptions& options) : options_(options) {}

  void after(std::size_t cells) {
    constexpr std::size_t cells_between_polls = 1U << 16U;
    unpolled_ += cells;
    if (unpolled_ < cells_between_polls) return;
    unpolled_ = 0;
    stop_if_asked();
    options_.poll();
  }

 private:
  const TraceOptions& options_;
  std::size_t unpolled_ = 0;
};

/// Gives cells their ids. This is the hot loop, so each distinct cell is examined only once.
class CellSymbols {
 public:
  CellSymbols(const TraceOptions& options, Alphabet& alphabet) : options_(options), alphabet_(alphabet) {}

  InputId input(std::string_view cell) {
    const auto found = inputs_.find(cell);
    return found != inputs_.end() ? found->second : add_input(cell);
  }
  OutputId output(std::string_view cell) { return find_output(cell).second; }
  /// Most steps end as they did when their input last followed the same output, which spares hashing the
  /// cell.
  Step step(OutputId before, InputId input, std::string_view cell) {
    const KnownOutput*& expected = expected_[(before * expected_per_output + input) % expected_count];
    if (expected == nullptr || expected->first != cell) expected = &find_output(cell);
    return {input, expected->second};
  }
  /// The cell without its measurements, until the next call. It adds one number for each measure.
  std::string_view take_measurements(std::string_view cell, std::vector<double>& measured) {
    return alphabet_.measures.empty() ? cell : split_measurements(cell, alphabet_.measures, measured, rest_);
  }

  /// A missing symbol makes the rest of a run swap roles.
  void require_no_output(std::string_view input) const;
  /// A new output that is the start of a known one.
  bool is_cut_short(std::string_view cell) const;
  /// Those that differ as a slip in typing would make them, such as `Idle` and `idle`.
  void warn_of_look_alikes(const std::string& source) const;

 private:
  using KnownOutput = std::pair<const std::string, OutputId>;
  static constexpr std::size_t expected_count = 4096;
  static constexpr std::size_t expected_per_output = 37;

  const KnownOutput& find_output(std::string_view cell) {
    const auto found = outputs_.find(cell);
    return found != outputs_.end() ? *found : add_output(cell);
  }
  void require_text(std::string_view cell) const;
  InputId add_input(std::string_view cell);
  const KnownOutput& add_output(std::string_view cell);

  const TraceOptions& options_;
  Alphabet& alphabet_;
  std::string rest_;
  ByText<InputId> inputs_;
  boost::unordered_node_map<std::string, OutputId, TextHash, std::equal_to<>> outputs_;
  std::vector<const KnownOutput*> expected_ = std::vector<const KnownOutput*>(expected_count);
};

}  // namespace assay
