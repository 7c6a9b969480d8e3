#pragma once

#include "assay/cli/parser.hpp"
#include "assay/commands/options.hpp"

// The options that several commands share.

namespace assay::cli {

OptionGroup property_options(PropertyOptions& properties, std::string& constants);
OptionGroup system_options(SystemOptions& system, std::vector<std::string>& labels);
OptionGroup limit_options(ExperimentOptions& limits);
OptionGroup record_options(RecordOptions& records);
OptionGroup method_options(CampaignOptions& campaign);
OptionGroup result_options(CommonOptions& common, bool& json);

Option constants_option(std::string& constants);
Option workload_option(WorkloadOptions& workload);
Option seed_option(CommonOptions& common);
Option truth_option(std::string& truth);
Option strategy_option(SaveOptions& save);
Option model_output_option(SaveOptions& save);
Option json_option(bool& json);

}  // namespace assay::cli
