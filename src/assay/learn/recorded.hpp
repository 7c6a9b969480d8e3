#pragma once

#include <functional>
#include <memory>

#include "assay/campaign/inquiry.hpp"
#include "assay/learn/absorbing.hpp"

namespace assay {

/// Why recorded runs end where they do.
enum class Ends {
  unstated,
  cut,       ///< The recording stopped.
  complete,  ///< The system was done, and stays in its last state for ever.
};

/// The alphabet outlives the inquiry.
using InquiryOn = std::function<std::unique_ptr<Inquiry>(const Alphabet&)>;

/// Puts any inquiry to recorded runs alone, with a dead end after each that is complete or absorbed. If the
/// user has not said why they end, and it depends on the state, it is put under both readings: a verdict
/// needs both, and an interval covers both. `alphabet` must outlive it.
std::unique_ptr<Inquiry> on_recorded_runs(InquiryOn make_inquiry, const Alphabet& alphabet, Ends ends,
                                          Absorbing absorbing);

}  // namespace assay
