#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "assay/campaign/findings.hpp"
#include "assay/stats/bounded_mean.hpp"
#include "assay/stats/fixed_sample.hpp"
#include "assay/workload/judging.hpp"

namespace assay {

/// What a count is for, and so which statistics suit it.
struct Purpose {
  double confidence = 0.95;
  bool gives_verdict = false;
  bool is_recorded = false;
  bool is_stitched = false;  ///< Recorded steps were put together anew.

  /// Otherwise the number of runs does not depend on what they showed.
  bool stops_early() const { return gives_verdict && !is_recorded; }
};

/// With a greater share of open runs, the mean of the others says too little.
inline constexpr double most_open_share = 0.02;

/// The end of `value` that is worse for the query's threshold.
Bounds at_worst(Bounds value, const Query& query);
/// The verdict for a mean on this side of the query's threshold.
Verdict verdict_for(const Query& query, BoundedMean::Side side);
/// The side on which the requirement is broken.
BoundedMean::Side failing_side(const Query& query);

/// One property's values in independent runs.
class Count {
 public:
  struct Entry {
    std::uint32_t run = 0;  ///< In the store.
    Judgement judgement;
    /// Of a steered run: its chance under the workload, over its chance as it was steered.
    std::optional<float> weight;
  };

  /// The query must outlive it.
  Count(const Query& query, std::span<const Measure> measures, const Purpose& purpose);

  /// A run that died is as bad as it could have become.
  Judgement judge(RunView run, const Alphabet& alphabet, bool halts);
  void add(std::size_t run, const Judgement& judgement);
  void add_steered(std::size_t run, const Judgement& judgement, double weight);
  /// A run that started and was lost may have had any value.
  void forfeit();
  void forfeit_steered();

  bool is_decided() const { return shown_side().has_value(); }
  /// Whether the run was shown to be on the wrong side of the threshold, which there must be.
  bool is_failure(const Judgement& judgement) const;
  /// Whether the runs that ended undecided stand in the way of an answer.
  bool is_blurred() const;
  Bounds step_range() const { return monitor_.step_range(); }
  std::size_t runs() const { return runs_; }
  const std::vector<Entry>& entries() const { return entries_; }

  /// Its value is NaN if too many runs are open to tell.
  std::optional<Estimate> estimate() const;
  /// Without what only the runs themselves can tell.
  Result result();

 private:
  using Side = BoundedMean::Side;

  void bound_by_length(const Judgement& judgement);
  std::optional<Side> shown_side() const;
  bool is_exact_share() const { return !query_.is_reward() && !purpose_.stops_early(); }
  double mean() const;
  std::pair<double, double> interval() const;
  std::string account() const;
  std::optional<std::size_t> further_steps() const;

  const Query& query_;
  Purpose purpose_;
  Monitor monitor_;
  Bounds range_;
  BoundedMean bets_;
  /// A total with no bound on its steps has no range. These bets assume that runs stay within `longest_`.
  std::optional<BoundedMean> length_bets_;
  std::uint32_t longest_ = 0;

  std::vector<Entry> entries_;
  std::size_t runs_ = 0;  ///< Like what follows, without steered runs.
  std::size_t open_ = 0;
  std::size_t steps_ = 0;
  std::size_t successes_ = 0;
  std::size_t deaths_ = 0;
  RunningMean finite_;
  std::size_t endless_ = 0;  ///< Runs with an infinite total.
  RunningMean decided_;
  RunningMean least_;
  RunningMean greatest_;
  RunningMean steered_;
  std::size_t steered_runs_ = 0;
  std::size_t steered_failures_ = 0;
};

}  // namespace assay
