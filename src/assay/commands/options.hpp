#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/campaign/callbacks.hpp"

// What the user can set, as they typed it. An empty text means that the option was not given.

namespace assay {

struct Frame;
class Runner;
struct Model;
struct Source;
struct Strategy;

struct PropertyOptions {
  std::vector<std::string> texts;
  std::string file;                      ///< Its properties come after `texts`.
  std::vector<std::string> rewards;      ///< Definitions of rewards, for a system that has no model.
  std::shared_ptr<const Source> source;  ///< The text of `file`, once it is read: a pipe gives it only once.
};

/// Names one system, or none.
struct SystemOptions {
  std::string run;
  std::string connect;
  std::string simulate;
  std::shared_ptr<Runner> runner;  ///< Systems of the caller's own.

  std::string truth;
  std::vector<std::string> inputs;
  double timeout = 30;  ///< Long enough for a reset that restarts a service.
  std::size_t jobs = 1;
  std::size_t retries = 0;
  std::shared_ptr<const Model> simulated;  ///< In place of the file `simulate`.

  bool is_simulated() const { return !simulate.empty() || simulated; }
  bool names_one() const { return !run.empty() || !connect.empty() || is_simulated() || runner; }
};

/// Recorded runs, and how to read them.
struct RecordOptions {
  std::vector<std::string> files;
  /// Runs of the caller's own, laid out like the lines of a file. It returns none after the last.
  std::function<std::optional<std::vector<std::string>>()> next_run;
  std::shared_ptr<const Frame> frame;  ///< A table of the caller's own.

  std::string columns;
  bool mealy = false;
  bool chain = false;
  bool literal = false;
  std::string disabled_output;
  std::string separator;

  bool names_some() const { return !files.empty() || next_run || frame; }
};

/// Names one use of the system, or none for the worst.
struct WorkloadOptions {
  std::string text;
  std::function<std::string(std::string_view)> choose;  ///< The caller's own: an input for the latest output.

  bool names_one() const { return !text.empty() || choose; }
};

/// Files to write.
struct SaveOptions {
  std::string model;
  std::string strategy;
  std::string report;
  std::vector<std::string> command;  ///< For the report: the words that repeat the command.
  std::string junit;
};

struct CommonOptions {
  std::string constants;
  WorkloadOptions workload;
  std::uint64_t seed = 0;
  std::size_t threads = 0;  ///< For computing; none means every core.
  SaveOptions save;
  Callbacks callbacks;
};

/// What every command that drives a system has.
struct ExperimentOptions : CommonOptions {
  PropertyOptions properties;
  SystemOptions system;
  std::vector<std::string> labels;
  std::vector<std::string> measures;
  std::size_t budget = 100'000;
  double confidence = 0.95;
  std::optional<std::uint32_t> run_length;
  std::string log;
  std::string time;  ///< Such as `90s`, `10m` or `2h`.
  std::string cost;  ///< Such as `reset=50,refused=0`.
};

struct CampaignOptions : ExperimentOptions {
  RecordOptions records;
  std::string design = "auto";
  std::string merge = "evidence";
  std::optional<double> epsilon;
  std::vector<std::string> absorbing;  ///< Labels of states that the system never leaves.
  std::string ends;                    ///< Why recorded runs end: `complete` or `cut`.
  bool no_reset = false;
  std::string baseline;  ///< The log of an earlier release.
};

struct VerifyOptions : CampaignOptions {
  std::string model;
  std::string stop = "safe";
  /// For a black box: every sequence of so many inputs is tried from every state.
  std::optional<std::uint32_t> depth;
  std::vector<std::string> priors;
  std::vector<std::string> observe;  ///< The variables of `model` that the system reports; all if none.
};

struct LearnOptions : CampaignOptions {
  std::string test;  ///< Held-out runs, to be scored under the learned model.
  std::shared_ptr<const Frame> test_frame;
};

struct CheckOptions : CommonOptions {
  std::string model;
  PropertyOptions properties;
  std::optional<double> precision;
  RecordOptions test;                        ///< Runs to be scored under the model.
  std::shared_ptr<const Model> given_model;  ///< In place of the file `model`.
};

struct RegionsOptions : CommonOptions {
  std::string model;
  PropertyOptions properties;
  std::optional<double> precision;  ///< The share of the space that may stay unknown.
  std::vector<std::string> priors;  ///< Ranges of parameters.
};

/// Without properties, it takes the strategy's own.
struct ReplayOptions : ExperimentOptions {
  std::string strategy;
  std::string model;        ///< Lends its constants, formulas and labels to the properties.
  std::size_t runs = 1000;  ///< Enough for an interval of about 0.03 either way.
  std::shared_ptr<const Strategy> given_strategy;  ///< These two are in place of the files.
  std::shared_ptr<const Model> given_model;
};

/// A model to be played as a system.
struct PlayerOptions : CommonOptions {
  std::string model;
  std::string truth;
};

struct SimulateOptions : PlayerOptions {
  std::size_t runs = 1000;
  std::uint32_t run_length = 20;
  std::string output;
};

struct ConvertOptions : CommonOptions {
  std::string model;
};

}  // namespace assay
