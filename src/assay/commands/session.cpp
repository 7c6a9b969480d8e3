#include "assay/commands/session.hpp"

#include <algorithm>
#include <future>

#include "assay/base/error.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/campaign/campaign.hpp"
#include "assay/check/reward_rules.hpp"
#include "assay/commands/reading.hpp"
#include "assay/commands/saving.hpp"
#include "assay/commands/session_log.hpp"
#include "assay/commands/systems.hpp"
#include "assay/commands/threads.hpp"

namespace assay {
namespace {

void check_options(const CampaignOptions& options) {
  check_system_options(options.system);
  if (!options.system.names_one() && !options.records.names_some()) {
    throw InputError(
        "name a system with [[--run]], [[--connect]] or [[--simulate]], or give a file of recorded runs");
  }
  if (!options.system.names_one() && !options.log.empty()) {
    throw InputError("[[--log]] is for the runs of a system; without one, give the log as a trace file");
  }
  if (!(options.confidence > 0 && options.confidence < 1)) {
    throw InputError("[[--confidence]] must lie between 0 and 1, such as 0.95");
  }
  if (options.budget == 0 && !options.records.names_some() && options.log.empty()) {
    throw InputError("[[--budget]] must be at least 1");
  }
  if (options.run_length == 0U) throw InputError("[[--run-length]] must be at least 1");
  std::vector<std::string> sources = options.records.files;
  sources.insert(sources.end(), {options.system.simulate, options.properties.file, options.log});
  if (!options.log.empty()) sources.push_back(options.log + ".stakes");
  check_savable(options.save, sources);
}

/// A system may take long to start, and the user may not want to wait.
std::vector<std::string> ask_for_inputs(Runner& runner, const CampaignOptions& options,
                                        std::stop_source& stop) {
  if (options.system.run.empty() && options.system.connect.empty()) return runner.inputs();
  auto inputs = std::async(std::launch::async, [&] { return runner.inputs(); });
  while (inputs.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (!options.callbacks.interrupted()) continue;
    stop.request_stop();
    throw SystemError("interrupted before the system replied to `inputs`");
  }
  return inputs.get();
}

Alphabet alphabet_of(const std::vector<std::string>& inputs) {
  Alphabet alphabet;
  for (const std::string& input : inputs) {
    if (input.empty() || input.find_first_of("\r\n") != std::string::npos) {
      throw InputError("the name of an input must be one line of text, not `" + input + "`");
    }
    alphabet.inputs.intern(input);
  }
  return alphabet;
}

/// A reward for a misspelt input would never be earned, and a limit on it would seem to hold.
void require_rewarded_inputs(const PropertyOptions& properties, const Alphabet& alphabet) {
  for (const std::string& input : RewardRules(properties.rewards).inputs()) {
    if (alphabet.inputs.find(input).exists()) continue;
    throw InputError("[[--reward]] names the input `" + input + "`, but the inputs are " +
                     abridged(joined(alphabet.inputs.names(), ", ")));
  }
}

ExpectedOutputs undeclared(const Expectations& expectations, const std::vector<std::string>& declared) {
  const auto rest = [&](std::vector<std::string> names) {
    std::erase_if(names, [&](const std::string& name) { return std::ranges::contains(declared, name); });
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
  };
  return {rest(expectations.labels), rest(expectations.variables), expectations.outputs_are_known};
}

Terms terms_of(const CampaignOptions& options) {
  const bool has_system = options.system.names_one();
  return {.confidence = options.confidence,
          .seed = options.seed,
          .budget = has_system ? std::optional(options.budget) : std::nullopt,
          .run_length = options.run_length,
          .has_system = has_system,
          .warn = options.callbacks.warn};
}

Findings conduct(const CampaignOptions& options, const Expectations& expectations,
                 const MakeInquiry& make_inquiry, SessionLog& log) {
  const Terms terms = terms_of(options);
  std::stop_source stop;
  const std::shared_ptr<Runner> runner = terms.has_system ? open_runner(options, stop.get_token()) : nullptr;
  std::vector<std::string> inputs =
      options.system.inputs.empty() ? expectations.inputs : options.system.inputs;
  if (runner && inputs.empty()) inputs = ask_for_inputs(*runner, options, stop);
  if (runner && inputs.empty()) throw InputError("the system has no inputs");

  Alphabet alphabet = alphabet_of(inputs);
  alphabet.measures = parse_measures(options.measures);
  const std::unique_ptr<Inquiry> inquiry = make_inquiry(alphabet, terms);
  Campaign campaign(*inquiry, alphabet, terms, undeclared(expectations, options.labels), options.callbacks,
                    stop);
  try {
    read_records(options.records, options.callbacks, alphabet,
                 [&](const Run& run) { campaign.add_recorded(run); });
    require_rewarded_inputs(options.properties, alphabet);
    if (log.get() != nullptr) campaign.resume(*log.get());
    if (runner) campaign.experiment(*runner);
    if (campaign.was_interrupted()) log.keep();
  } catch (const Campaign::Interrupted&) {
    options.callbacks.warn("interrupted before all recorded runs were read");
  }
  return campaign.conclude();
}

}  // namespace

Findings run_session(const CampaignOptions& options, const Expectations& expectations,
                     const MakeInquiry& make_inquiry) {
  check_options(options);
  const auto limit = limit_threads(options.threads);
  SessionLog log(options);
  try {
    Findings findings = conduct(options, expectations, make_inquiry, log);
    findings.confidence = options.confidence;
    save_findings(findings, options);
    return findings;
  } catch (...) {
    log.keep();
    throw;
  }
}

}  // namespace assay
