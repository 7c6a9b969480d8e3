#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/model/fit.hpp"
#include "assay/model/model.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

enum class Verdict { holds, fails, undecided };

enum class Basis {
  reproduced,  ///< Fresh runs showed it, with no assumption about the system's states.
  model,
  sampled,  ///< Runs under a workload were counted. It assumes only that they are independent.
};

struct Estimate {
  double value = 0;
  double lower = 0;
  double upper = 0;
};

struct EstimateAt {
  std::size_t steps = 0;
  Estimate estimate;
};

/// An input, in one state or in any, that failures come with.
struct RiskSource {
  std::string input;
  std::string state;  ///< The output before it; empty for any.
  double share = 0;   ///< Of the failures, which would go if runs with it failed no more often than others.
};

/// What the search for faults in a black box covered, in the runs that were really made.
struct Tried {
  /// Every sequence of so many inputs was tried, from so many of the model's states.
  std::uint32_t depth = 0;
  std::size_t states = 0;
  std::size_t all_states = 0;
  /// For how many steps after a reset each input, and each pair of inputs, was repeated.
  std::uint32_t input_repeats = 0;
  std::uint32_t pair_repeats = 0;
  std::size_t longest_run = 0;
  std::vector<std::string> unseen_labels;
};

/// What is known about one property. Fields that do not apply stay empty.
struct Result {
  std::string property;
  std::string name;  ///< From a property file.
  std::optional<Estimate> estimate;
  std::optional<double> threshold;
  std::optional<bool> truth;        ///< The value of a Boolean property in a known model.
  std::optional<double> shortfall;  ///< Of a probability that rounds to a threshold of 1 but misses it.
  std::string error;                ///< Why `check` could not answer it, when it answered others.
  /// The values of the constants that were given as ranges. The results of one combination are adjacent.
  std::vector<std::pair<std::string, double>> constants;

  std::optional<Verdict> verdict;
  std::optional<Basis> basis;
  std::optional<double> p_holds;
  std::optional<double> p_holds_error;  ///< Its Monte Carlo standard error.
  /// Plain sentences: what the verdict rests on, or why there is none.
  std::string reason;
  /// If undecided: about how many more steps a verdict would take.
  std::optional<std::size_t> further_steps;
  std::optional<Tried> tried;

  std::shared_ptr<const Strategy> strategy;
  /// A shortest run that shows the strategy at work: output, input, output and so on.
  std::vector<std::string> example_run;
  std::vector<EstimateAt> history;

  /// Under a workload: runs that broke the requirement, the likeliest first, laid out like `example_run`.
  std::vector<std::vector<std::string>> likeliest_runs;
  std::vector<RiskSource> risk_sources;
  /// In recorded runs: the value in each stretch of them, which ends after `steps`.
  std::vector<EstimateAt> periods;
};

/// The numbers that steps reported for one measure.
struct MeasurementSummary {
  std::string name;
  std::string output;  ///< Of those steps; empty for all.
  std::size_t count = 0;
  double mean = 0;
  std::vector<std::pair<double, double>> quantiles;  ///< Shares, from 0 to 1, and their values.
};

struct ParameterEstimate {
  std::string name;
  Estimate estimate;
};

/// A parameter point drawn from the posterior. Draws have equal weight.
struct PosteriorDraw {
  std::vector<double> point;  ///< In the order of `Findings::parameters`.
  /// By result: `holds` where the property has no threshold, and `undecided` where it is too close to tell.
  std::vector<Verdict> verdicts;
};

/// A box of parameter values. `undecided` means that it is not known to hold or to fail throughout.
struct RegionBox {
  std::vector<double> lower;  ///< By parameter.
  std::vector<double> upper;
  Verdict verdict = Verdict::undecided;
};

/// Shares of the valid parameter space.
struct Volume {
  double holds = 0;
  double fails = 0;
  double unknown = 0;
};

/// Where in the parameter space the first property holds.
struct Regions {
  std::vector<std::string> parameters;
  RegionBox space;  ///< Encloses the boxes. What none of them covers is not a valid model.
  std::vector<RegionBox> boxes;
  Volume volume;
};

/// A place where the system was shown to behave otherwise than in the baseline.
struct Change {
  struct Rate {
    std::size_t seen = 0;
    std::size_t tries = 0;

    double value() const { return static_cast<double>(seen) / static_cast<double>(tries); }
  };

  /// A run of this system, laid out like `example_run`, but its last output is the one whose rate changed.
  std::vector<std::string> run;
  Rate before;
  Rate after;
};

/// What a command found.
struct Findings {
  std::optional<std::size_t> steps;
  std::optional<std::size_t> runs;
  std::optional<double> confidence;
  std::shared_ptr<const Model> model;
  std::vector<Result> results;
  /// What picked the inputs, such as `the workload get=6,put=1`. Empty if results cover all strategies.
  std::string workload;
  std::vector<MeasurementSummary> measurements;
  std::vector<ParameterEstimate> parameters;
  std::vector<PosteriorDraw> draws;
  std::optional<Regions> regions;
  std::optional<Fit> fit;  ///< Of the model to test runs.
  /// Sentences about the campaign as a whole.
  std::vector<std::string> notes;
  std::size_t died = 0;        ///< Of the runs: those in which the system died or hung.
  std::optional<double> cost;  ///< If requests differ in cost.
  /// If there is a baseline: the surest first. That any is a false alarm has a chance of 1 - `confidence`.
  std::optional<std::vector<Change>> changes;
};

}  // namespace assay
