#pragma once

#include <memory>

#include "assay/campaign/inquiry.hpp"
#include "assay/check/likelihood.hpp"
#include "assay/learn/design/design.hpp"

namespace assay {

/// Learns a black box with the whole budget, and estimates each query with an interval.
/// It scores the model on `test`, and never learns from that. `alphabet` must outlive the inquiry.
/// If it `wants_rates`, the model is in continuous time where the measurement `time` allows that.
std::unique_ptr<Inquiry> learning_inquiry(const Alphabet& alphabet, Questions questions, Terms terms,
                                          std::unique_ptr<Merger> merger, std::unique_ptr<Design> design,
                                          TestRuns test = {}, bool wants_rates = false);

}  // namespace assay
