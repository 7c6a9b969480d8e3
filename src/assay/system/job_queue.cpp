#include "assay/system/job_queue.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "assay/base/error.hpp"

namespace assay {
namespace {

std::size_t most_cost(const Experiment& experiment) {
  return std::size_t{experiment.max_steps} + 1;
}

/// A system behind the line protocol has been checked already; one in the caller's code has not.
void check_shape(const Transcript& transcript, const Experiment& experiment) {
  const std::size_t input_count = experiment.inputs().size();
  if (transcript.cost() != transcript.inputs.size() + 1 || transcript.cost() > most_cost(experiment) ||
      std::ranges::any_of(transcript.inputs, [&](InputId input) { return input >= input_count; })) {
    throw SystemError("the runner delivered a run that does not fit its experiment");
  }
  if (transcript.outputs.front() == disabled_reply) throw SystemError("the system refused a reset");
  for (const std::string& output : transcript.outputs) {
    if (output.empty()) throw SystemError("the system gave an empty output");
    if (output.contains('\n')) throw SystemError("the system gave an output of several lines:\n" + output);
  }
}

}  // namespace

JobQueue::JobQueue(std::size_t steps, Recorder* recorder, std::stop_source stop)
    : recorder_(recorder), stop_(std::move(stop)), steps_free_(steps) {}

bool JobQueue::can_start() const {
  if (waiting_.empty() || steps_free_ == 0) return false;
  // A job is shortened only once it is known how many steps those before it have left over.
  return under_way_ == 0 || most_cost(waiting_.front()) <= steps_free_;
}

std::optional<Job> JobQueue::start_next() {
  if (is_closed() || !can_start()) return std::nullopt;
  Job job{collected_ + started_.size(), std::move(waiting_.front())};
  waiting_.pop_front();
  const std::size_t cost = std::min(most_cost(job.experiment), steps_free_);
  job.experiment.max_steps = static_cast<std::uint32_t>(cost - 1);
  try {
    if (recorder_ != nullptr) recorder_->starting(job);
  } catch (...) {
    fail_locked(std::current_exception());
    return std::nullopt;
  }
  steps_free_ -= cost;
  ++under_way_;
  started_.push_back({job.experiment.stakes});
  if (can_start()) runner_wakes_.notify_one();
  return job;
}

std::optional<Job> JobQueue::take() {
  std::unique_lock lock(mutex_);
  runner_wakes_.wait(lock, [&] { return is_closed() || can_start(); });
  return start_next();
}

std::optional<Job> JobQueue::try_take() {
  const std::scoped_lock lock(mutex_);
  return start_next();
}

void JobQueue::deliver(const Job& job, Transcript transcript) {
  const std::scoped_lock lock(mutex_);
  if (job.number < finished_ || started_.at(job.number - collected_).transcript) return;
  try {
    check_shape(transcript, job.experiment);
    if (recorder_ != nullptr) recorder_->finished(job, transcript);
  } catch (...) {
    fail_locked(std::current_exception());
    return;
  }
  steps_free_ += most_cost(job.experiment) - transcript.cost();
  --under_way_;
  started_[job.number - collected_].transcript = std::move(transcript);
  while (finished_ - collected_ < started_.size() && started_[finished_ - collected_].transcript) ++finished_;
  if (finished_ >= awaited_ || is_spent()) campaign_wakes_.notify_one();
  if (can_start()) runner_wakes_.notify_one();
}

void JobQueue::fail(const std::exception_ptr& error) {
  const std::scoped_lock lock(mutex_);
  fail_locked(error);
}

void JobQueue::fail_locked(const std::exception_ptr& error) {
  if (stop_.request_stop()) error_ = error;
  runner_wakes_.notify_all();
  campaign_wakes_.notify_one();
}

void JobQueue::add(std::vector<Experiment> experiments) {
  const std::scoped_lock lock(mutex_);
  std::ranges::move(experiments, std::back_inserter(waiting_));
  runner_wakes_.notify_one();
}

std::vector<Outcome> JobQueue::collect(std::size_t end, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  awaited_ = end;
  if (patience.count() > 0) {
    campaign_wakes_.wait_for(lock, patience, [&] { return finished_ >= end || is_spent() || is_closed(); });
  }
  if (error_) std::rethrow_exception(error_);
  std::vector<Outcome> outcomes;
  for (; collected_ < std::min(finished_, end); ++collected_) {
    outcomes.push_back(std::move(started_.front()));
    started_.pop_front();
  }
  return outcomes;
}

void JobQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  runner_wakes_.notify_all();
}

std::vector<Outcome> JobQueue::collect_rest() {
  const std::scoped_lock lock(mutex_);
  if (error_) std::rethrow_exception(error_);
  std::vector<Outcome> outcomes(std::move_iterator(started_.begin()), std::move_iterator(started_.end()));
  finished_ = collected_ += started_.size();
  started_.clear();
  return outcomes;
}

}  // namespace assay
