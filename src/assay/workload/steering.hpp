#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/learn/learner.hpp"
#include "assay/workload/judging.hpp"

namespace assay {

/// Importance sampling for a failure that needs inputs which the workload seldom sends. It learns a model
/// from runs that send all the workload's inputs alike, and then favours each input by the chance of a
/// failure after it. A wrong model costs steps, and no more.
class Steering {
 public:
  /// A way to pick inputs in place of the workload's. It sends the same ones.
  struct Proposal {
    std::shared_ptr<const Strategy> strategy;
    std::uint64_t key = 0;  ///< The same in a resumed campaign, and short enough for a stake's amount.
  };

  /// Whether the query is a probability, and the bound workload has fixed weights of which some are small.
  static bool suits(const Query& query, const Strategy& workload);
  /// Whether plain counting would take long to show the failure.
  static bool is_rare_failure(const Query& query);

  /// Runs take up to `horizon` steps. The query and the alphabet must outlive it.
  Steering(const Query& query, const Alphabet& alphabet, const Strategy& workload, std::uint32_t horizon);

  /// What it does depends on these runs and their order alone. A `weight` is that of a steered run.
  void learn_from(RunView run, const Judgement& judgement, bool has_failed, std::optional<double> weight);

  const std::shared_ptr<const Strategy>& explorer() const { return explorer_; }
  /// Null unless it promises to show that the requirement is broken.
  const Proposal* promising() const;
  /// Whether its model has the requirement broken, in runs of any length that the formula allows.
  bool foresees_failure() const { return eventual_risk_ > tolerated_risk_; }
  /// Whether to explore, after so many steps of exploring and of plain counting.
  bool would_explore(std::size_t explored, std::size_t counted) const;

  /// The chance of the run's first `steps` inputs under the workload, over that under the proposal with this
  /// key. Nothing if there is no such proposal.
  std::optional<double> weight_of(RunView run, std::uint32_t steps, std::uint64_t key) const;

 private:
  void propose();

  const Query& query_;
  const Alphabet& alphabet_;
  Strategy::Rule usual_;
  std::uint32_t horizon_;
  double tolerated_risk_;
  /// A model has no measurements. For a query that reads them, it sees failures as an output of their own.
  std::optional<Query> stand_in_;
  Alphabet seen_;
  Learner learner_;
  std::shared_ptr<const Strategy> explorer_;
  std::vector<Proposal> proposals_;
  std::size_t steps_at_proposal_ = 0;
  std::size_t failures_ = 0;
  std::size_t failures_at_proposal_ = 0;
  double predicted_risk_ = 0;  ///< Within the horizon.
  double eventual_risk_ = 0;
  /// Of the runs since the last proposal.
  std::size_t steered_runs_ = 0;
  double steered_risk_ = 0;
};

}  // namespace assay
