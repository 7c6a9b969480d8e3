#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "assay/campaign/inquiry.hpp"
#include "assay/workload/tally.hpp"

namespace assay {

/// Plays `strategy` for `runs` runs and counts the outcomes. The alphabet's inputs must be the strategy's.
std::unique_ptr<Inquiry> replay_inquiry(const Alphabet& alphabet, const Terms& terms,
                                        std::shared_ptr<const Strategy> strategy, std::vector<Tally> tallies,
                                        std::size_t runs);

}  // namespace assay
