#pragma once

#include <span>
#include <vector>

#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// A run that went the way of an earlier one, to bring back an outcome that was rare.
struct Replay {
  std::size_t run = 0;
  Indices<std::size_t> tries;  ///< Its steps that send the outcome's input.
  Step outcome;
};

/// The edges that replays took so much more often than the hypothesis allows that they must depend on a past
/// which its states do not show.
std::vector<std::size_t> unexplained_edges(const Hypothesis& hypothesis, const RunStore& runs,
                                           std::span<const Replay> replays);

}  // namespace assay
