#pragma once

#include <optional>
#include <string>

#include "assay/model/alphabet.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Says so, in a sentence, if the system drifts or its reset does not reset. It compares only runs that agree
/// in everything so far, so neither a wrong model nor a change of strategy can raise the alarm.
std::optional<std::string> broken_premise(const RunStore& runs, const Alphabet& alphabet);

}  // namespace assay
