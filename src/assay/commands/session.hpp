#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "assay/campaign/inquiry.hpp"
#include "assay/commands/options.hpp"

namespace assay {

/// What a command knows of a system before any run.
struct Expectations {
  std::vector<std::string> inputs;  ///< If empty, the system is asked.
  /// The labels and variables that the properties look for in outputs. One that never shows is an error,
  /// unless `options.labels` declares it.
  std::vector<std::string> labels;
  std::vector<std::string> variables;
  /// A model bounds the outputs, so that many different ones are no sign of a mistake.
  bool outputs_are_known = false;
  /// Warnings about the properties that the first run gives cause for.
  std::function<std::vector<std::string>(const Run&, const Alphabet&)> doubts;
};

/// It may be called more than once. The alphabet outlives the inquiry. Without a system, it has the inputs
/// of all recorded runs.
using MakeInquiry = std::function<std::unique_ptr<Inquiry>(const Alphabet&, const Terms&)>;

/// One way to answer a command. It may refer to the options that it was made from.
struct Method {
  Expectations expectations;
  MakeInquiry make_inquiry;
};

/// What every command that experiments does: it starts the system, feeds the inquiry the recorded runs and
/// the log, runs the campaign, and saves the findings. The options must have been through `read_files`.
Findings run_session(const CampaignOptions& options, const Method& method);

}  // namespace assay
