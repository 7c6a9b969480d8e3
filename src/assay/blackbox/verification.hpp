#pragma once

#include <memory>

#include "assay/campaign/inquiry.hpp"
#include "assay/learn/design/design.hpp"

namespace assay {

/// Throws `InputError` unless the query has a threshold and runs can test it.
void require_verifiable(const Query& query);

/// Experiments on a black box until every query, each of which must be verifiable, is decided.
/// If it `aims`, most runs go where the verdicts need them; otherwise `explorer` chooses all but the test
/// runs. Every sequence of `depth` inputs is tried from every state. `alphabet` must outlive the inquiry.
std::unique_ptr<Inquiry> verifying_inquiry(const Alphabet& alphabet, Questions questions, Terms terms,
                                           std::unique_ptr<Merger> merger, std::unique_ptr<Design> explorer,
                                           bool aims, std::optional<std::uint32_t> depth = {});

}  // namespace assay
