#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "assay/learn/hypothesis.hpp"

namespace assay {

/// By random row of a state: the counts of its edges on some of the visits.
using RowCounts = std::map<std::size_t, std::vector<std::uint64_t>>;

/// Whether `own`, which are among the row's counts, and the rest both have samples enough to stand alone.
bool is_divisible(const Hypothesis::Row& row, std::span<const std::uint64_t> own);

/// The log Bayes factor for those visits having other probabilities than the rest, in some of the rows.
double log_difference(const Hypothesis& hypothesis, const RowCounts& visits);

}  // namespace assay
