#pragma once

#include <optional>

#include "assay/base/random.hpp"
#include "assay/learn/evidence/folding.hpp"

namespace assay::evidence {

/// The steps that a system may count in secret: those with an input, with an output, or with both.
struct Counted {
  Step pattern;

  auto operator<=>(const Counted&) const = default;
  /// It counts from the reset, and stays at the last of so many `levels`.
  std::size_t level_after(Step step, std::size_t level, std::size_t levels) const {
    if (!step.input.exists()) return 0;
    return step.fits(pattern) && level + 1 < levels ? level + 1 : level;
  }
};

/// Of some common steps, those whose number so far in a run, as one of so many `levels`, best predicts the
/// outputs beyond what the graph does. Nothing if none does so by more than chance.
std::optional<Counted> find_counter(const Folding& folding, std::size_t levels, Random& random);

}  // namespace assay::evidence
