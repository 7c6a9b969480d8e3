#pragma once

#include <span>
#include <string>
#include <vector>

#include "assay/blackbox/evidence.hpp"
#include "assay/learn/design/design.hpp"

namespace assay::blackbox {

/// An amount for each kind of run.
struct Shares {
  double testing = 0;
  double alternative = 0;  ///< The strategy of the strongest alternative hypothesis.
  double cycling = 0;
  double hunting = 0;
  double retracing = 0;
  double exploring = 0;
};

/// A stake on this and a cycle's name marks an attempt at it.
inline std::string cycle_prefix(const std::string& search) {
  return search + " | ";
}

/// Shares each batch among whatever the argument on one property still lacks.
class Planner {
 public:
  /// Stakes on `test` mark test runs, and those on `search` the runs of the search. `learner` and `explorer`
  /// must outlive it.
  Planner(std::string test, std::string search, Learner& learner, Design& explorer)
      : test_(std::move(test)), search_(std::move(search)), learner_(learner), explorer_(explorer) {}

  /// For when there are no runs yet.
  std::vector<Experiment> first_runs(const BatchSize& size, Random& random);
  /// What the model of an earlier release suggests, the most urgent last: its worst strategy, and each input
  /// in each of its states.
  std::vector<Experiment> first_runs(const Record& record, const Hypothesis& baseline, Random& random) const;
  std::vector<Experiment> next_runs(const Record& record, const Evidence& evidence, const BatchSize& size,
                                    Random& random);

  /// The strategies of the latest test runs with a stake, the newest last.
  std::span<const std::shared_ptr<const Strategy>> staked_strategies() const { return staked_; }

 private:
  struct Batch;
  void add_test_runs(Batch& batch);
  void add_alternative_runs(Batch& batch);
  void add_cycles(Batch& batch);
  void add_dwell_tests(Batch& batch);
  void add_hunts(Batch& batch);
  void add_retracing(Batch& batch);
  void add_exploring(Batch& batch, const BatchSize& size);

  std::string test_;
  std::string search_;
  Learner& learner_;
  Design& explorer_;
  /// A run may be far longer than a batch, so each kind saves up its share of the steps.
  Shares credit_;
  /// What the last batch is expected to do. The next is planned before that one is observed.
  std::vector<Run> hunts_under_way_;
  std::vector<Cycle> cycles_under_way_;
  std::vector<std::shared_ptr<const Strategy>> staked_;
};

/// The strategy of the test runs, going on for ever where the crossing consists in that.
Strategy lasting_strategy(const Record& record, const Evidence& evidence);

/// Those with only a handful of samples.
std::size_t thin_rows(const Hypothesis& hypothesis);

/// The longest that a run may be that is free to end sooner, where the model has states `depth` steps deep.
/// With several instances, one that outlasts two batches leaves the others idle.
std::uint32_t exploring_length(const BatchSize& size, std::uint32_t depth);

/// About how many more the test runs need to win; infinite if they are not expected to.
double steps_to_win(const Evidence& evidence);

/// About how many more steps the argument needs if the model is right. It may be infinite.
double steps_needed(const Record& record, const Evidence& evidence);

}  // namespace assay::blackbox
