#pragma once

#include <memory>
#include <optional>
#include <span>

#include "assay/blackbox/bets/shrinking.hpp"
#include "assay/blackbox/next_runs.hpp"

namespace assay::blackbox {

/// The way to a verdict on one threshold property. One that was reproduced stands. One that rests on the
/// model is worked out anew from all the runs.
class PropertyTest {
 public:
  /// The references must outlive it.
  PropertyTest(const Query& query, const Terms& terms, SearchOptions options, Learner& learner,
               Design& explorer);

  /// The run must be the learner's latest.
  void observe(std::span<const Stake> stakes);
  void forfeit(std::span<const Stake> stakes);
  /// A run of an earlier release.
  void advise(RunView run);
  /// Its worst strategy is tried first.
  void advise(const Hypothesis& baseline, Random& random);

  /// Weighs all runs so far.
  void assess(Effort effort = Effort::for_verdict);
  /// As of the last assessment.
  bool wants_runs() const;
  /// It must want runs. There may be none while others are under way.
  std::vector<Experiment> plan(BatchSize size, bool are_runs_pending, Random& random);

  const Evidence* evidence() const { return evidence_.get(); }
  std::optional<Estimate> estimate() const;
  Result result(Random& random);

 private:
  Record record() const;
  bool is_trivial() const;
  bool is_decided_by_model() const { return evidence_ && evidence_->gaps.empty(); }
  bool crosses() const;
  void settle(std::span<const Stake> stakes, std::optional<std::size_t> run, const Judgement& judgement);
  void reproduce(std::optional<std::size_t> witness);
  std::vector<bool> last_outputs(const Script* script) const;
  Estimate estimate_within(Bounds gains) const;
  void add_posterior(Result& result, Random& random) const;
  void add_strategy(Result& result) const;

  const Query& query_;
  const Terms& terms_;
  SearchOptions options_;
  Learner& learner_;
  GainScale scale_;
  std::string test_;
  std::string search_;
  RunJudge judge_;
  TestRuns tests_;
  Replays replays_;
  Planner planner_;
  double search_steps_ = 0;
  AttemptsByName cycles_;
  std::size_t bet_runs_ = 0;
  std::vector<Experiment> advice_;

  bool is_reproduced_ = false;
  std::optional<std::size_t> witness_;  ///< A run that decides it alone.
  std::optional<Shrinking> shrinking_;  ///< If a script crossed the threshold.
  std::unique_ptr<const Evidence> evidence_;
  std::size_t runs_assessed_ = 0;
  std::vector<EstimateAt> history_;
};

}  // namespace assay::blackbox
