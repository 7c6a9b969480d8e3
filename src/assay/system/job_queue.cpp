#include "assay/system/job_queue.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "assay/base/error.hpp"

namespace assay {
namespace {

/// A runner may be the caller's own.
void check_shape(const Transcript& transcript, const Experiment& experiment) {
  const std::size_t input_count = experiment.inputs().size();
  const auto is_no_line = [](const std::string& output) { return output.empty() || output.contains('\n'); };
  if (transcript.outputs.size() != transcript.inputs.size() + 1 ||
      transcript.inputs.size() > experiment.max_steps ||
      std::ranges::any_of(transcript.inputs, [&](InputId input) { return input >= input_count; }) ||
      transcript.outputs.front() == disabled_reply || std::ranges::any_of(transcript.outputs, is_no_line)) {
    throw SystemError("the runner delivered a run that does not fit its experiment");
  }
}

}  // namespace

JobQueue::JobQueue(const Limits& limits, Recorder* recorder, std::stop_source stop)
    : limits_(limits), recorder_(recorder), stop_(std::move(stop)), free_(limits.budget) {}

double JobQueue::most_cost(std::size_t resets, std::size_t steps) const {
  return std::max({limits_.costs.of(resets, steps, 0), limits_.costs.of(resets, 0, steps), 1.0});
}

bool JobQueue::can_start() const {
  if (waiting_.empty() || !has_room()) return false;
  // A job is shortened only once it is known how many steps those before it have left over.
  return under_way_ == 0 ||
         (!waiting_.front().continuation && most_cost(1, waiting_.front().max_steps) <= free_);
}

std::optional<Job> JobQueue::start_next() {
  if (is_closed() || !can_start()) return std::nullopt;
  Job job{collected_ + started_.size(), std::move(waiting_.front())};
  waiting_.pop_front();
  Experiment& experiment = job.experiment;
  const std::size_t resets = experiment.continuation && !experiment.continuation->output.empty() ? 0 : 1;
  const double room =
      (free_ - (resets == 0 ? 0 : limits_.costs.reset)) / std::max(limits_.costs.refused, 1.0);
  experiment.max_steps = static_cast<std::uint32_t>(std::min<double>(experiment.max_steps, room));
  job.reserved = most_cost(resets, experiment.max_steps);
  try {
    if (recorder_ != nullptr) recorder_->starting(job);
  } catch (...) {
    fail_locked(std::current_exception());
    return std::nullopt;
  }
  free_ -= job.reserved;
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

void JobQueue::record(const Job& job, const Transcript& transcript) {
  check_shape(transcript, job.experiment);
  if (transcript.failure && transcript.inputs.empty() && !limits_.has_run && deaths_ == limits_.retries)
    std::rethrow_exception(transcript.failure);
  limits_.has_run = true;
  if (recorder_ != nullptr) recorder_->finished(job, transcript);
}

void JobQueue::deliver(const Job& job, Transcript transcript) {
  const std::scoped_lock lock(mutex_);
  if (job.number < finished_ || started_.at(job.number - collected_).transcript) return;
  try {
    record(job, transcript);
  } catch (...) {
    fail_locked(std::current_exception());
    return;
  }
  const std::size_t refusals = std::ranges::count(transcript.outputs, disabled_reply);
  free_ += job.reserved -
           limits_.costs.of(transcript.continues() ? 0 : 1, transcript.inputs.size() - refusals, refusals);
  if (transcript.failure && deaths_++ == limits_.retries) fail_locked(transcript.failure);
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
  std::vector<Outcome> outcomes;
  for (; collected_ < std::min(finished_, end); ++collected_) {
    outcomes.push_back(std::move(started_.front()));
    started_.pop_front();
  }
  return outcomes;
}

std::exception_ptr JobQueue::failure() {
  const std::scoped_lock lock(mutex_);
  return error_;
}

bool JobQueue::has_ended() {
  const std::scoped_lock lock(mutex_);
  return is_closed() || (is_spent() && started_.empty());
}

void JobQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  runner_wakes_.notify_all();
}

std::vector<Outcome> JobQueue::collect_rest() {
  const std::scoped_lock lock(mutex_);
  std::vector<Outcome> outcomes(std::move_iterator(started_.begin()), std::move_iterator(started_.end()));
  finished_ = collected_ += started_.size();
  started_.clear();
  return outcomes;
}

}  // namespace assay
