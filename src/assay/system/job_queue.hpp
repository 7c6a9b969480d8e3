#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <stop_token>
#include <vector>

#include "assay/model/costs.hpp"
#include "assay/model/experiment.hpp"
#include "assay/system/play.hpp"

namespace assay {

/// An experiment and its place in the campaign.
struct Job {
  std::size_t number = 0;
  Experiment experiment;
  double reserved = 0;  ///< Of the budget.
};

/// Hears of each run as it starts and as it ends, on the runner's threads but one call at a time.
class Recorder {
 public:
  virtual ~Recorder() = default;
  virtual void starting(const Job& job) = 0;
  virtual void finished(const Job& job, const Transcript& transcript) = 0;
};

/// What became of a job.
struct Outcome {
  std::vector<Stake> stakes;
  std::optional<Transcript> transcript;  ///< None if the run started and was lost.
};

/// Lies between a campaign and its runner, and keeps the budget. Any thread may call it.
/// Each job gets the steps that it would get if all ran one after another, however they overlap.
class JobQueue {
 public:
  struct Limits {
    double budget = 0;
    Costs costs;
    std::size_t retries = 0;  ///< One death more ends the campaign.
    /// Until the system has made a run, a reset that fails is put down to its setup, and is no run.
    bool has_run = false;
  };

  /// `recorder` may be null. A stop closes the queue and cuts the runs under way short.
  JobQueue(const Limits& limits, Recorder* recorder, std::stop_source stop);

  // The runner's side.

  /// Waits for a job that may start at once. None means that the queue is closed.
  std::optional<Job> take();
  std::optional<Job> try_take();
  /// A second delivery of one job is ignored.
  void deliver(const Job& job, Transcript transcript);
  /// Ends the campaign with `error`, unless it has been stopped already.
  void fail(const std::exception_ptr& error);
  /// The error of the `fail`, or of the death, that ended the campaign.
  std::exception_ptr failure();
  std::stop_token stop_token() const { return stop_.get_token(); }

  // The campaign's side.

  /// Jobs are numbered from zero. Those beyond the budget never start.
  void add(std::vector<Experiment> experiments);
  /// The next finished runs, in order, among the jobs numbered below `end`. It waits up to `patience` for
  /// all of them.
  std::vector<Outcome> collect(std::size_t end, std::chrono::milliseconds patience);
  /// It is closed, or the budget is spent and every run has been collected.
  bool has_ended();
  void close();
  /// Every job that started and has not been collected. For when the runner has finished.
  std::vector<Outcome> collect_rest();

 private:
  bool is_closed() const { return closed_ || stop_.stop_requested(); }
  bool is_spent() const { return !has_room() && under_way_ == 0; }
  bool has_room() const { return free_ >= std::max(limits_.costs.reset, 1.0); }
  double most_cost(std::size_t resets, std::size_t steps) const;
  void record(const Job& job, const Transcript& transcript);
  bool can_start() const;
  std::optional<Job> start_next();
  void fail_locked(const std::exception_ptr& error);

  Limits limits_;
  Recorder* recorder_;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable runner_wakes_;
  std::condition_variable campaign_wakes_;

  std::deque<Experiment> waiting_;
  std::deque<Outcome> started_;  ///< From job number `collected_` on.
  std::size_t collected_ = 0;
  std::size_t finished_ = 0;  ///< Every job below this number has been delivered.
  std::size_t awaited_ = 0;
  std::size_t under_way_ = 0;
  std::size_t deaths_ = 0;
  double free_;  ///< Neither spent nor set aside for a run under way.
  bool closed_ = false;
  std::exception_ptr error_;
};

}  // namespace assay
