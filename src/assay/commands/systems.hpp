#pragma once

#include <memory>
#include <stop_token>

#include "assay/commands/options.hpp"
#include "assay/model/measure.hpp"
#include "assay/system/runner.hpp"

namespace assay {

/// Throws `InputError` for options that contradict each other or are out of range.
void check_system_options(const SystemOptions& options);

/// Starts or connects to the system that the options name. After `stop`, it waits only briefly for replies.
/// A simulated model in continuous time puts its measurement into `reported`.
std::shared_ptr<Runner> open_runner(const CampaignOptions& options, const std::stop_token& stop,
                                    std::vector<Measure>& reported);

}  // namespace assay
