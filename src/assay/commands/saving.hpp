#pragma once

#include "assay/campaign/findings.hpp"
#include "assay/commands/options.hpp"

namespace assay {

/// Throws for a file that could not be written, so that no work is wasted on it, and for one that is
/// named twice among the results and the `sources`.
void check_savable(const SaveOptions& save, std::vector<std::string> sources = {});

/// Spells the options that the findings name. Then it writes the model, the report and the strategy: that of
/// the first property that fails, or else the first there is. It warns of a file that the findings hold
/// nothing for. If one cannot be written, it tries the
/// others, and passes the findings to `Callbacks::salvage` before it throws. `seconds` is what they took.
void save_findings(Findings& findings, const CommonOptions& options, double seconds = 0);

}  // namespace assay
