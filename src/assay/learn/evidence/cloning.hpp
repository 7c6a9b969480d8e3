#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "assay/base/random.hpp"
#include "assay/learn/counters.hpp"
#include "assay/learn/evidence/folding.hpp"

namespace assay::evidence {

inline constexpr std::size_t clone_count = counter_levels;

/// A graph in which each state of another has several clones. By edge of the other, then by the clone that it
/// leaves: the clone that it enters. Resets leave from the first.
using Cloning = std::vector<std::array<std::uint8_t, clone_count>>;

/// Splits all states at once, in the way that best foretells the runs. So it finds what pays only as a whole,
/// such as a counter that many states share. Most of its clones are needless, and are left to be merged.
/// They start out as the levels of a counter, if steps are `counted`, and else at random.
Cloning fit_clones(const Folding& folding, Random& random, std::optional<Counted> counted);

}  // namespace assay::evidence
