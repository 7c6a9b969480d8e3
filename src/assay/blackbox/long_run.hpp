#pragma once

#include <functional>
#include <memory>

#include "assay/campaign/inquiry.hpp"
#include "assay/learn/product.hpp"

namespace assay {

using MakeVerification = std::function<std::unique_ptr<Inquiry>(const Alphabet&, const Questions&)>;

/// Verifies `S` and `R [ S ]` over all strategies, as the mean over a window of steps after a reset. Such a
/// verdict stands once far longer runs and the learned model's own long run agree with it; until then the
/// window grows. Other queries pass through. `alphabet` must outlive the inquiry.
std::unique_ptr<Inquiry> long_run_inquiry(const Alphabet& alphabet, Questions questions, const Terms& terms,
                                          MakeVerification verification);

}  // namespace assay
