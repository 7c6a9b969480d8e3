#include "assay/commands/session.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/campaign/campaign.hpp"
#include "assay/check/reward_rules.hpp"
#include "assay/commands/baseline.hpp"
#include "assay/commands/limits.hpp"
#include "assay/commands/reading.hpp"
#include "assay/commands/saving.hpp"
#include "assay/commands/session_log.hpp"
#include "assay/commands/systems.hpp"
#include "assay/commands/threads.hpp"

namespace assay {
namespace {

void check_options(const CampaignOptions& options) {
  if (!options.system.names_one() && !options.records.names_some()) {
    throw InputError(
        "name a system with [[--run]], [[--connect]] or [[--simulate]], or give a file of recorded runs");
  }
  if (!options.system.names_one() && !options.log.empty()) {
    throw InputError("[[--log]] is for the runs of a system; without one, give the log as a trace file");
  }
  if (!options.system.names_one() && !options.baseline.empty())
    throw InputError("[[--baseline]] steers experiments, so it needs a system");
  if (!(options.confidence > 0 && options.confidence < 1)) {
    throw InputError("[[--confidence]] must lie between 0 and 1, such as 0.95");
  }
  if (options.budget == 0 && !options.records.names_some() && options.log.empty()) {
    throw InputError("[[--budget]] must be at least 1");
  }
  if (options.run_length == 0U) throw InputError("[[--run-length]] must be at least 1");
  std::vector<std::string> sources = options.records.files;
  sources.insert(sources.end(),
                 {options.system.simulate, options.properties.file, options.log, options.baseline});
  if (!options.log.empty()) sources.push_back(options.log + ".stakes");
  check_savable(options.save, sources);
}

/// A system may take long to start, and the user may not want to wait.
std::vector<std::string> ask_for_inputs(Runner& runner, const CampaignOptions& options,
                                        std::stop_source& stop) {
  if (options.system.run.empty() && options.system.connect.empty()) return runner.inputs();
  auto inputs = std::async(std::launch::async, [&] { return runner.inputs(); });
  while (inputs.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (stop.stop_requested())
      throw SystemError("the limit of [[--time]] ran out before the system replied to `inputs`");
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

ExpectedOutputs expected_outputs(const Expectations& expectations, const std::vector<std::string>& declared) {
  const auto distinct = [](std::vector<std::string> names) {
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
  };
  return {distinct(expectations.labels), distinct(expectations.variables), expectations.outputs_are_known,
          declared};
}

Terms terms_of(const CampaignOptions& options) {
  const bool has_system = options.system.names_one();
  return {.confidence = options.confidence,
          .seed = options.seed,
          .budget = has_system ? std::optional(options.budget) : std::nullopt,
          .run_length = options.run_length,
          .has_system = has_system,
          .warn = options.callbacks.warn,
          .costs = parse_costs(options.cost)};
}

/// The inputs and measures; outputs come with the runs.
Alphabet first_alphabet(const CampaignOptions& options, const Expectations& expectations, Runner* runner,
                        std::stop_source& stop) {
  std::vector<std::string> inputs =
      options.system.inputs.empty() ? expectations.inputs : options.system.inputs;
  if (runner != nullptr && inputs.empty()) inputs = ask_for_inputs(*runner, options, stop);
  if (runner != nullptr && inputs.empty()) throw InputError("the system has no inputs");
  Alphabet alphabet = alphabet_of(inputs);
  alphabet.measures = parse_measures(options.measures);
  return alphabet;
}

/// Saves and shows what a campaign had found when its system failed. Nothing may hide that failure.
void salvage(const std::function<Findings()>& conclude, const Callbacks& callbacks) {
  try {
    const Findings findings = conclude();
    callbacks.salvage(findings);
  } catch (const InputError& error) {
    callbacks.warn(error.what());
  }
}

bool is_undecided(const Result& result) {
  return result.verdict == Verdict::undecided;
}

}  // namespace

Findings run_session(const CampaignOptions& options, const Method& method) {
  const auto& [expectations, make_inquiry] = method;
  const auto began = std::chrono::steady_clock::now();
  check_options(options);
  Terms terms = terms_of(options);
  const auto limit = limit_threads(options.threads);
  std::stop_source stop;
  const std::jthread timer = stop_after(parse_time(options.time), stop);
  SessionLog log(options);
  try {
    const std::shared_ptr<Runner> runner =
        terms.has_system ? open_runner(options, stop.get_token()) : nullptr;
    Alphabet alphabet = first_alphabet(options, expectations, runner.get(), stop);
    std::optional<Recording> recording = read_records(options.records, options.callbacks, alphabet);
    if (recording) {
      if (!runner) recording->add_inputs(alphabet);
      alphabet.measures = recording->measures();
      terms.period = recording->period();
    }
    Baseline baseline(options.confidence, expectations.labels);
    Campaign::Setup setup{.make_inquiry = [&] { return make_inquiry(alphabet, terms); },
                          .expected = expected_outputs(expectations, options.labels),
                          .log = log.get(),
                          .retries = options.system.retries,
                          .stop = stop};
    setup.listener = [&, doubts = expectations.doubts](const Run& run) mutable {
      if (doubts)
        std::ranges::for_each(std::exchange(doubts, nullptr)(run, alphabet), options.callbacks.warn);
      if (!options.baseline.empty()) baseline.add_new(run, alphabet);
    };
    // Where runs are counted, no others may be among them.
    if (!options.baseline.empty() && !options.workload.names_one() && !options.no_reset &&
        alphabet.inputs.size() > 1)
      setup.follow_up = [&] { return baseline.follow_up(alphabet); };
    Campaign campaign(alphabet, terms, options.callbacks, std::move(setup));
    try {
      if (!recording) campaign.give_up();
      if (!options.baseline.empty()) baseline.read(options.baseline, alphabet, options.callbacks, campaign);
      std::move(*recording).pass_on(alphabet, [&](const Run& run) { campaign.add_recorded(run); });
      require_rewarded_inputs(options.properties, alphabet);
      campaign.resume();
      if (runner) campaign.experiment(*runner);
    } catch (const Campaign::Interrupted&) {
      options.callbacks.warn("interrupted before all recorded runs were read");
    }

    const auto conclude = [&] {
      Findings findings = campaign.conclude();
      findings.confidence = options.confidence;
      if (!options.baseline.empty()) findings.changes = baseline.changes(alphabet).shown;
      save_findings(findings, options,
                    std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
      return findings;
    };
    if (campaign.failure()) {
      if (campaign.has_runs()) salvage(conclude, options.callbacks);
      std::rethrow_exception(campaign.failure());
    }
    Findings findings = conclude();
    if (campaign.was_cut_short() || std::ranges::any_of(findings.results, is_undecided)) log.keep();
    return findings;
  } catch (...) {
    log.keep();
    throw;
  }
}

}  // namespace assay
