#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/workload/counting.hpp"
#include "assay/workload/long_run.hpp"
#include "assay/workload/single_input.hpp"
#include "assay/workload/steering.hpp"

namespace assay {

/// Why a run was made. Its stakes say so, and a log keeps those: a run counts only for what it was planned
/// for.
enum class Role : char { counted = 'c', exploring = 'x', steered = 's', modelled = 'm', lasting = 'l' };

/// Whether a counting inquiry placed the stake, under whatever workload.
bool has_role(const Stake& stake);

/// What the parts of a counting inquiry share.
struct Common {
  const Alphabet& alphabet;
  Terms terms;
  CountingSettings settings;
  std::vector<std::string> labels;
  Purpose purpose;
  /// Bound. Null until a system's first run is planned or resumed.
  std::shared_ptr<const Strategy> workload;
  std::string key;  ///< Of the workload.
  RunStore runs;
  std::vector<bool> halts;           ///< By run.
  std::vector<bool> is_of_workload;  ///< By run: neither steered nor from elsewhere.

  /// The name of a stake.
  std::string test(Role role, std::string_view subject) const;
  /// Whether the stake is on a run of this workload as it is.
  bool is_plain(const Stake& stake) const;
};

/// One query of a counting inquiry, and the method that answers it for now.
class Part {
 public:
  /// Throws `InputError` if no method can answer the query. `common` must outlive it.
  Part(std::shared_ptr<const Query> query, const Common& common);
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;

  /// The workload is known now.
  void start();
  /// The last of the common runs, or the end of it.
  void observe(const Run& run, std::span<const Stake> stakes);
  void forfeit(std::span<const Stake> stakes);

  const Query& query() const { return *query_; }
  bool wants_counted_runs() const { return count_ && !view_ && !long_run_ && !count_->is_decided(); }
  /// The most requests that a counted run needs.
  std::uint32_t run_length() const;
  Stake counted_stake() const { return {counted_test_}; }
  /// Null unless it wants long runs.
  const LongRun* open_long_run() const {
    return long_run_ && !long_run_->is_decided() ? &*long_run_ : nullptr;
  }

  /// The runs that only this query wants, and the steps that it has had for them, scaled to compare with
  /// those of counted runs.
  std::vector<Experiment> plan(const Allowance& allowance, std::size_t counted_steps, Random& random);
  double own_steps() const;

  std::optional<Estimate> estimate() const;
  /// It may take over the model of its method.
  Result result(Findings& findings);

 private:
  void require_answerable() const;
  void observe_counted(RunView run, std::size_t index);
  void adapt_length(const Judgement& judgement, RunView run);
  void hand_over(std::size_t runs, std::string why);
  void start_steering();
  void observe_steered(RunView run, std::size_t index, const Stake& stake);
  std::vector<Experiment> steered_runs(const Allowance& allowance, std::size_t plain_steps) const;
  std::vector<Experiment> modelled_runs(const Allowance& allowance, Random& random);
  bool is_better_modelled() const;
  Result counted_result();
  Result modelled_result(Findings& findings);

  std::shared_ptr<const Query> query_;
  const Common& common_;
  std::optional<Count> count_;
  std::optional<LongRun> long_run_;
  std::optional<Steering> steering_;
  std::optional<SingleInputView> view_;
  std::string why_modelled_;
  std::function<std::unique_ptr<Pilot>()> pilot_;

  std::string counted_test_;
  std::string exploring_test_;
  std::string steered_test_;
  std::string modelled_test_;

  std::uint32_t length_;  ///< Of a counted run, if the formula has no bound.
  std::uint32_t longest_decided_ = 0;
  std::size_t stuck_runs_ = 0;  ///< Open at a length by which all others had long been decided.
  std::size_t stuck_steps_ = 0;
  std::size_t counted_steps_ = 0;
  std::size_t steered_steps_ = 0;  ///< Exploring ones too.
  std::size_t modelled_steps_ = 0;
  std::vector<EstimateAt> history_;
};

}  // namespace assay
