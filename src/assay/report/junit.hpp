#pragma once

#include <string>

#include "assay/campaign/findings.hpp"

namespace assay {

/// JUnit's XML, with one test case for each property: a failure if it fails, an error if it is undecided.
/// The cases share the `seconds` evenly, as they shared the runs.
std::string findings_junit(const Findings& findings, double seconds);

}  // namespace assay
