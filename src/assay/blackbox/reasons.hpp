#pragma once

#include <string>

#include "assay/blackbox/evidence.hpp"

// Plain lines for a test engineer, made from the runs that were really made.

namespace assay::blackbox {

/// What the search covered.
Tried tried_in(const Record& record, const Evidence& evidence);

/// What a verdict of the model rests on, and what could be missed.
std::string reason_by_model(const Record& record, const Evidence& evidence);

/// What the argument lacks.
std::string reason_undecided(const Record& record, const Evidence& evidence);

}  // namespace assay::blackbox
