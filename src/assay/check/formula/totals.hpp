#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <utility>
#include <vector>

#include "assay/check/compiled.hpp"

namespace assay {

/// Gives the automaton of a lone temporal operator the total of a reward to remember. Totals are whole
/// numbers of a common unit, so that ten times 0.1 is exactly 1.
class Totals {
 public:
  /// Throws `InputError` unless each step of the model earns a known amount that is not negative.
  Totals(const Compiled& compiled, const Model& model);

  std::uint32_t first(std::optional<Letter> letter) { return read(0, 0, letter); }
  /// After a step into a state that shows `letter`; with none, the automaton stays as it is. `standing` is
  /// that state, which earns if the step has no transition.
  std::uint32_t after(std::uint32_t memory, std::uint32_t transition, StateId standing,
                      std::optional<Letter> letter);
  std::uint32_t formula_state(std::uint32_t memory) const { return memories_[memory].first; }

 private:
  using Memory = std::pair<std::uint32_t, std::int64_t>;

  std::int64_t in_units(double amount) const;
  std::uint32_t read(std::uint32_t formula_state, std::int64_t total, std::optional<Letter> letter);

  const Automaton& automaton_;
  RewardTable rewards_;
  double scale_ = 1;    ///< Units in a reward of 1.
  double ceiling_ = 0;  ///< Greater amounts are all alike.
  std::int64_t least_ = 0;
  std::int64_t most_ = INT64_MAX;
  std::vector<std::int64_t> earned_;  ///< By transition.
  std::vector<Memory> memories_;
  boost::unordered_flat_map<Memory, std::uint32_t> numbers_;
};

}  // namespace assay
