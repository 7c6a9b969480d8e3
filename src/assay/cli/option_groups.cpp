#include "assay/cli/option_groups.hpp"

#include <fmt/format.h>

#include "assay/cli/options.hpp"

namespace assay::cli {
namespace {

template <class Field>
Option with_default(const char* names, const char* value, Field& field, const char* help) {
  return option(names, value, field, fmt::format("{} (default {})", help, field));
}

}  // namespace

OptionGroup property_options(PropertyOptions& properties, std::string& constants) {
  return {"Properties",
          {repeated("-p,--property", "TEXT", properties.texts, "A property in PRISM's syntax; repeatable"),
           option("--properties", "FILE", properties.file, "Read properties from a .props file"),
           repeated("--reward", "RULE", properties.rewards,
                    "What a step earns, for R on a system or model without rewards: label=3, variable, "
                    "[input]=2 or 1; repeatable"),
           constants_option(constants)}};
}

OptionGroup system_options(SystemOptions& system, std::vector<std::string>& labels) {
  return {"System",
          {option("--run", "COMMAND", system.run, "Start the system with this shell command"),
           option("--connect", "HOST:PORT", system.connect, "Reach the system over TCP"),
           option("--simulate", "MODEL", system.simulate, "Play a model file as the system"),
           truth_option(system.truth),
           listed("--inputs", "a,b", system.inputs, "The inputs, where the system cannot say them"),
           listed("--labels", "x,y", labels, "Labels that exist though they may never be observed"),
           with_default("--timeout", "SECONDS", system.timeout, "How long to wait for one reply"),
           with_default("--retries", "N", system.retries,
                        "How many times a system that dies or hangs is started again"),
           with_default("--jobs", "N", system.jobs,
                        "Instances side by side; each finds its number in ASSAY_INDEX, and in place of "
                        "{index} or {index+9000} in its command or address")}};
}

OptionGroup limit_options(ExperimentOptions& limits) {
  return {
      "Campaign",
      {with_default("--budget", "N", limits.budget, "At most this many steps and resets"),
       option("--time", "90s", limits.time,
              "Stop after so many seconds, or 10m or 2h, with the result so far"),
       option("--cost", "reset=50,refused=0", limits.cost,
              "What these take of the budget, where a step takes 1"),
       with_default("--confidence", "C", limits.confidence, "For each property on its own"),
       option("--run-length", "N", limits.run_length, "Reset the system after at most this many steps"),
       repeated("--measure", "NAME[=LOW..HIGH]", limits.measures,
                "A number in outputs that is no part of the state, such as ms; elapsed times each reply; "
                "repeatable"),
       option("--log", "FILE", limits.log, "Append every run to this file; if it exists, carry on from it")}};
}

OptionGroup record_options(RecordOptions& records) {
  return {
      "Trace files",
      {option("--columns", "run=A,output=B", records.columns,
              "Which columns or fields of an event log are the run, input, output and time"),
       flag("--mealy", records.mealy, "Runs have no initial output"),
       flag("--chain", records.chain, "Runs have outputs alone"),
       option("--disabled-output", "TEXT", records.disabled_output, "Read this output as a refused input"),
       option("--separator", "CHAR", records.separator, "What stands between symbols: a character, or tab"),
       flag("--literal", records.literal, "Take every line for a run, even one that looks like a title")}};
}

OptionGroup method_options(CampaignOptions& campaign) {
  return {"Methods",
          {with_default("--design", "NAME", campaign.design,
                        "How inputs are chosen: auto, random, tree-gain or confidence-gain"),
           with_default("--merge", "NAME", campaign.merge, "How states are merged: evidence or hoeffding"),
           option("--epsilon", "E", campaign.epsilon,
                  "The significance level of hoeffding merges (default 0.05)"),
           repeated("--absorbing", "LABEL", campaign.absorbing,
                    "A label of states that the system never leaves; repeatable"),
           option("--ends", "WHY", campaign.ends,
                  "Recorded runs are complete, as the system was done, or cut, as the recording stopped"),
           option("--baseline", "LOG", campaign.baseline,
                  "An earlier release's log: it steers, and changes since are named"),
           seed_option(campaign)}};
}

OptionGroup result_options(CommonOptions& common, bool& json) {
  return {
      "Results",
      {json_option(json), option("--report", "FILE.html", common.save.report, "Write a report to look at"),
       option("--junit", "FILE.xml", common.save.junit, "Write a test case for each property, for CI"),
       option("--threads", "N", common.threads,
              "Compute on at most this many threads; results are the same")}};
}

Option constants_option(std::string& constants) {
  return {"--const", "a=1,b=0.5", "Values for undefined constants", Option::Kind::repeated,
          [&constants](const std::string& text) { constants += (constants.empty() ? "" : ",") + text; }};
}

Option workload_option(WorkloadOptions& workload) {
  return option(
      "--workload", "get=6,put=1", workload.text,
      "Ask about this use of the system, not the worst: weights, uniform, recorded or a strategy's file");
}

Option seed_option(CommonOptions& common) {
  return with_default("--seed", "N", common.seed, "The same seed and replies give the same result");
}

Option truth_option(std::string& truth) {
  return option("--truth", "a=0.3", truth, "Parameter values of the model that is played");
}

Option strategy_option(SaveOptions& save) {
  return option("--strategy", "FILE", save.strategy, "Save the extreme strategy, for `assay replay`");
}

Option model_output_option(SaveOptions& save) {
  return option("-o,--output", "MODEL", save.model, "Save the model: .prism, .dot, .drn or .svg");
}

Option json_option(bool& json) {
  return flag("--json", json, "Print one JSON object in place of text");
}

}  // namespace assay::cli
