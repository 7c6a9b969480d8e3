#pragma once

#include <cstddef>

namespace assay {

/// What requests cost, where a step that the system takes costs 1.
struct Costs {
  double reset = 1;
  double refused = 1;

  /// One run. A run that would be free costs 1, so that every budget ends.
  double of(std::size_t resets, std::size_t taken_steps, std::size_t refusals) const {
    const double sum = static_cast<double>(resets) * reset + static_cast<double>(taken_steps) +
                       static_cast<double>(refusals) * refused;
    return sum > 0 ? sum : 1;
  }
  bool operator==(const Costs&) const = default;
};

}  // namespace assay
