#pragma once

#include <string>

#include "assay/campaign/findings.hpp"

// Each gives HTML figures, or nothing where there is nothing to draw.

namespace assay {

/// The interval over the steps, and the threshold.
std::string history_figure(const Result& result);

/// The value in each part of a recording.
std::string periods_figure(const Result& result);

/// How each measurement is distributed.
std::string quantile_figures(const Findings& findings);

/// Where the first property holds, with the posterior over it if there is one.
std::string space_figures(const Findings& findings);

/// Each property's value over the constant that has the most values. There must be ranges.
std::string range_figures(const Findings& findings);

/// The posterior of each parameter.
std::string marginal_figures(const Findings& findings);

}  // namespace assay
