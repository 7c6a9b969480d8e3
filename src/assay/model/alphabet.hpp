#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "assay/model/ids.hpp"
#include "assay/model/measure.hpp"

namespace assay {

/// Names, numbered in the order of their first use.
template <class SymbolId>
class Symbols {
 public:
  SymbolId intern(std::string_view name) {
    if (const SymbolId known = find(name); known.exists()) return known;
    const SymbolId fresh(names_.size());
    ids_.emplace(names_.emplace_back(name), fresh);
    return fresh;
  }

  /// The id of nothing if the name is unknown.
  SymbolId find(std::string_view name) const {
    const auto found = ids_.find(name);
    return found == ids_.end() ? SymbolId() : found->second;
  }

  const std::string& operator[](SymbolId id) const { return names_[id]; }
  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return names_.size(); }
  Indices<SymbolId> ids() const { return {0, names_.size()}; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::vector<std::string> names_;
  std::unordered_map<std::string, SymbolId, Hash, std::equal_to<>> ids_;
};

/// The reply to an input that is not possible in the current state.
inline constexpr std::string_view disabled_reply = "!disabled";
inline constexpr OutputId disabled_output{0};

/// Stands for the reset's output, in a transcript or a log, where a run goes on from the one before.
inline constexpr std::string_view continued_reply = "!continued";

/// What a system takes and shows. Its first output is always `disabled_output`.
struct Alphabet {
  Alphabet() { outputs.intern(disabled_reply); }

  Symbols<InputId> inputs;
  Symbols<OutputId> outputs;  ///< Without their measurements.
  std::vector<Measure> measures;
};

}  // namespace assay
