#pragma once

#include <memory>

#include "assay/learn/learner.hpp"
#include "assay/workload/counting.hpp"

namespace assay {

/// Says what a workload would do, from runs that were recorded under another. It learns the states, and makes
/// runs of the workload from recorded steps that left the same state by the same input (Mandel, Liu,
/// Brunskill and Popović, 2016). Each step serves once, so the runs are independent if the states are right.
std::unique_ptr<Inquiry> stitching_inquiry(const Alphabet& alphabet, const Questions& questions,
                                           const Terms& terms, CountingSettings settings,
                                           std::unique_ptr<Merger> merger);

}  // namespace assay
