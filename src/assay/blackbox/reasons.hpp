#pragma once

#include <string>

#include "assay/blackbox/standing.hpp"

namespace assay {

/// What a reproduced verdict rests on.
std::string reason_reproduced(const CheckRuns& checks);

/// What was assumed for a complete argument, and how deep the challenge went.
std::string reason_proven(const Standing& standing, const CheckRuns& checks);

/// What the argument lacks.
std::string reason_undecided(const Standing& standing, const Alphabet& alphabet, const Terms& terms);

}  // namespace assay
