#pragma once

#include <string>
#include <vector>

#include "assay/campaign/findings.hpp"

// Results for ranges of constants.

namespace assay {

/// 0 unless the results are for ranges of constants.
std::size_t properties_in_ranges(const Findings& findings);

/// A heading, and a row for each combination of constants, with a column for each constant and property.
std::vector<std::vector<std::string>> ranges_table(const Findings& findings);

/// What the heading's names stand for, and the first error or note of each property.
std::vector<std::string> ranges_legend(const Findings& findings);

}  // namespace assay
