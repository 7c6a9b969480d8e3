#pragma once

#include "assay/check/likelihood.hpp"
#include "assay/commands/options.hpp"
#include "assay/learn/absorbing.hpp"

namespace assay {

/// The runs of `--test`, each up to its first absorbing output, and without their measurements.
TestRuns read_test_runs(const RecordOptions& options, const Callbacks& callbacks,
                        Absorbing absorbing = Absorbing(), std::vector<Measure> measures = {});

}  // namespace assay
