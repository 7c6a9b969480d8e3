#pragma once

#include <chrono>
#include <cstddef>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "assay/campaign/callbacks.hpp"
#include "assay/campaign/inquiry.hpp"
#include "assay/campaign/log.hpp"
#include "assay/campaign/luck.hpp"
#include "assay/campaign/marks.hpp"
#include "assay/campaign/output_watch.hpp"
#include "assay/campaign/retest.hpp"
#include "assay/system/runner.hpp"

namespace assay {

/// The loop that every inquiry shares. Give it advice, recorded runs, the log and a system, in that order,
/// and conclude.
///
/// It plans one batch ahead of what it has observed and observes runs in the order of planning. So the system
/// works while the inquiry thinks, and timing has no effect on the result.
class Campaign {
 public:
  /// Thrown by `add_recorded` and `resume` once the caller has interrupted. `conclude` still works.
  struct Interrupted {};

  struct Setup {
    /// Called a second time if the log has runs, to test the system afresh.
    std::function<std::unique_ptr<Inquiry>()> make_inquiry;
    ExpectedOutputs expected;
    Log* log = nullptr;
    std::size_t retries = 0;
    /// Hurries the systems after an interrupt or an error. A request from outside says that time is up.
    std::stop_source stop;
    /// Sees each run that the inquiry does.
    std::function<void(const Run&)> listener = [](const Run&) {};
    /// Further experiments, for when the inquiry has nothing left to ask. It observes those too.
    std::function<std::vector<Experiment>()> follow_up = [] { return std::vector<Experiment>(); };
  };

  /// The references, and the log, must outlive it.
  Campaign(Alphabet& alphabet, const Terms& terms, const Callbacks& callbacks, Setup setup);

  /// A run of an earlier release.
  void advise(const Run& run);
  /// A run from elsewhere. It only trains, and costs no budget.
  void add_recorded(const Run& run);
  /// The caller has interrupted while the recorded runs were being read.
  [[noreturn]] void give_up() {
    was_interrupted_ = true;
    throw Interrupted();
  }
  /// Takes up what the log holds, if there is one.
  void resume();
  /// Experiments until the inquiry has nothing to ask, the budget or the time is spent, the system fails or
  /// the caller interrupts. It leaves the runner finished, also when it throws.
  void experiment(Runner& runner);
  /// Throws `InputError` if a label of the properties has not been seen.
  Findings conclude();

  bool has_runs() const { return steps_ > 0; }
  bool was_cut_short() const { return was_interrupted_ || is_out_of_time_ || failure_; }
  /// What ended the experiments, if the system failed. `conclude` still works.
  const std::exception_ptr& failure() const { return failure_; }

 private:
  bool is_retesting() const { return retest_ && (retest_->leads() || retest_->has_taken_over()); }
  std::optional<Allowance> allowance(std::size_t instances);
  bool passes_the_lead();
  bool needs_more_luck(std::size_t instances);
  void prepare(std::vector<Experiment>& batch, std::size_t instances, Random& random);
  void await(std::size_t end, JobQueue& queue, Runner& runner);
  void take_in(const std::vector<Outcome>& outcomes);
  void observe(const Run& run, std::span<const Stake> stakes);
  const Findings& findings_so_far();
  void add_notes(Findings& findings) const;
  void refuse_foreign_inputs() const;
  void poll_caller();
  std::size_t budget_left() const;

  Alphabet& alphabet_;
  const Terms& terms_;
  const Callbacks& callbacks_;
  Setup setup_;
  std::unique_ptr<Inquiry> inquiry_;
  std::optional<Findings> findings_;  ///< The inquiry's, until the next run.
  std::optional<Retest> retest_;
  OutputWatch watch_;
  MarkReader marks_;
  std::size_t input_count_;

  LuckTest luck_;
  std::map<std::size_t, std::size_t> process_of_;  ///< By instance. One that died is another process.
  std::size_t processes_ = 0;
  std::optional<std::size_t> runs_to_verdict_;
  std::vector<Experiment> last_batch_;
  std::shared_ptr<Continuation> continuation_;

  std::size_t steps_ = 0;  ///< Like the next three, of every kind.
  std::size_t runs_ = 0;
  std::size_t deaths_ = 0;
  double cost_ = 0;
  double spent_ = 0;  ///< Of the budget.
  double new_cost_ = 0;
  std::size_t resumed_steps_ = 0;
  std::size_t new_steps_ = 0;
  std::size_t new_runs_ = 0;  ///< Like the next, in jobs.
  std::size_t planned_runs_ = 0;
  std::size_t pending_cost_ = 0;  ///< An estimate for the last batch.

  std::chrono::steady_clock::time_point next_poll_;
  bool has_checked_labels_ = false;
  bool was_interrupted_ = false;
  bool is_out_of_time_ = false;
  std::exception_ptr failure_;
};

}  // namespace assay
