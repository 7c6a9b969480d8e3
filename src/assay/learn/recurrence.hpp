#pragma once

#include <vector>

#include "assay/learn/hypothesis.hpp"

namespace assay {

/// The rare edges that came back far more often than the hypothesis allows, whenever the last few steps were
/// as at an earlier time that they were taken. They depend on a past that its states do not show.
std::vector<std::size_t> unexplained_edges(const Hypothesis& hypothesis, const RunStore& runs);

}  // namespace assay
