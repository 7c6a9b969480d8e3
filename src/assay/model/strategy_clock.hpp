#pragma once

#include <algorithm>
#include <cstdint>

#include "assay/model/strategy.hpp"

namespace assay {

/// What the clock of a strategy with a `tick` adds up.
inline std::string_view clock_measure(const Strategy& strategy) {
  return strategy.alphabet.measures.empty() ? time_measure : strategy.alphabet.measures.front().name;
}

/// The time by which a strategy's rules go, during one run.
struct StrategyClock {
  std::uint32_t now = 0;
  double elapsed = 0;

  /// After a step that was taken. `duration` is its `clock_measure`, or NaN.
  void advance(const Strategy& strategy, double duration) {
    if (duration > 0) elapsed += duration;
    now = strategy.tick > 0
              ? static_cast<std::uint32_t>(std::min<double>(elapsed / strategy.tick, UINT32_MAX))
              : now + 1;
  }
};

}  // namespace assay
