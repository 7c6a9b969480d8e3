#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// A step on a hypothesis, and the one that led to its state.
struct Sequel {
  static constexpr std::uint32_t refusal = UINT32_MAX;

  Step before;          ///< A reset has no input.
  bool looped = false;  ///< Whether that step left the state as it was.
  std::uint32_t row = 0;
  std::uint32_t edge = refusal;

  bool operator==(const Sequel&) const = default;
};

/// How often each occurs in the runs, in no order. It leaves out what follows an absorbing output.
std::vector<std::pair<Sequel, std::uint64_t>> count_sequels(const Hypothesis& hypothesis,
                                                            const RunStore& runs);

}  // namespace assay
