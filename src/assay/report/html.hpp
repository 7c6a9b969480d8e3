#pragma once

#include <span>
#include <string>

#include "assay/campaign/findings.hpp"

namespace assay {

/// One page that needs no network. `command` holds the words that repeat the campaign, if there are any.
std::string findings_html(const Findings& findings, std::span<const std::string> command = {});

/// Parts of that page for a notebook, with their styles: the results and their charts, and the model's graph.
std::string findings_fragment(const Findings& findings);
std::string model_fragment(const Model& model);

}  // namespace assay
