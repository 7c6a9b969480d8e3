#pragma once

#include <string>

#include "assay/campaign/findings.hpp"

namespace assay {

/// A few lines for each property, safe to print on a terminal.
std::string findings_text(const Findings& findings);

}  // namespace assay
