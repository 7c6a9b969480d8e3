#pragma once

#include <optional>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

inline constexpr std::size_t counter_levels = 4;

/// The steps that a system may count in secret: those with an input, with an output, or with both.
struct Counted {
  Step pattern;

  auto operator<=>(const Counted&) const = default;
  /// It counts from the reset, and stays at its last level.
  std::size_t level_after(Step step, std::size_t level) const {
    if (!step.input.exists()) return 0;
    return step.fits(pattern) && level + 1 < counter_levels ? level + 1 : level;
  }
};

struct Counter {
  Counted counted;
  /// By row: the nats by which the level predicts its outputs better, less the cost of more probabilities.
  std::vector<double> gain;
};

/// Of some common steps, those whose number so far in a run best predicts the outputs beyond what the
/// hypothesis does. Nothing if none does so by more than chance.
std::optional<Counter> find_counter(const Hypothesis& hypothesis, const RunStore& runs, Random& random);

}  // namespace assay
