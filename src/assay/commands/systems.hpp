#pragma once

#include <memory>
#include <stop_token>

#include "assay/commands/options.hpp"
#include "assay/system/runner.hpp"

namespace assay {

/// Reads the property file, which may be a pipe, and the model that is played as the system. Throws
/// `InputError` for options of the system that contradict each other or are out of range.
void read_files(ExperimentOptions& options);

/// Whether a model with rates is played, after `read_files`. Its replies then report `time`.
bool plays_in_time(const SystemOptions& options);

/// Starts or connects to the system that the options name. After `stop`, it waits only briefly for replies.
std::shared_ptr<Runner> open_runner(const CampaignOptions& options, const std::stop_token& stop);

}  // namespace assay
