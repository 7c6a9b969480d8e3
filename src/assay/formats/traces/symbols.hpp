#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/formats/traces.hpp"

namespace assay {

using CellSpan = std::span<const std::string_view>;

struct TextHash : boost::hash<std::string_view> {
  using is_transparent = void;
  using is_avalanching = std::true_type;
};
template <class Value>
using ByText = boost::unordered_flat_map<std::string, Value, TextHash, std::equal_to<>>;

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
  OutputId initial_output(std::string_view cell);

  /// A missing symbol makes the rest of a run swap roles.
  void require_no_output(std::string_view input) const;
  /// A new output that is the start of a known one.
  bool is_cut_short(std::string_view cell) const;
  bool are_all_new(CellSpan cells) const;
  /// Two symbols that differ as a slip in typing would make them, such as `'Idle' and 'idle'`, if there are
  /// any.
  std::string look_alikes() const;

 private:
  using KnownOutput = std::pair<const std::string, OutputId>;
  static constexpr std::size_t expected_count = 4096;
  static constexpr std::size_t expected_per_output = 37;

  const KnownOutput& find_output(std::string_view cell) {
    const auto found = outputs_.find(cell);
    return found != outputs_.end() ? *found : add_output(cell);
  }
  std::string_view symbol(std::string_view cell) const;
  InputId add_input(std::string_view cell);
  const KnownOutput& add_output(std::string_view cell);

  const TraceOptions& options_;
  Alphabet& alphabet_;
  ByText<InputId> inputs_;
  boost::unordered_node_map<std::string, OutputId, TextHash, std::equal_to<>> outputs_;
  std::vector<const KnownOutput*> expected_ = std::vector<const KnownOutput*>(expected_count);
};

}  // namespace assay
