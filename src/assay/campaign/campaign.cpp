#include "assay/campaign/campaign.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/campaign/status.hpp"

namespace assay {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds poll_interval{100};
/// Labels are first looked for after this many steps, or after a tenth of the budget if that is sooner: late
/// enough for common labels to have shown, and early enough to save the rest.
constexpr std::size_t steps_before_label_warning = 1000;
/// Runs differ in length, so a batch needs more than one for each instance to keep them all busy.
constexpr std::size_t runs_per_instance = 2;

}  // namespace

Campaign::Campaign(Inquiry& inquiry, Alphabet& alphabet, const Terms& terms, ExpectedOutputs expected,
                   const Callbacks& callbacks, std::stop_source stop)
    : inquiry_(inquiry),
      alphabet_(alphabet),
      terms_(terms),
      callbacks_(callbacks),
      stop_(std::move(stop)),
      watch_(alphabet, std::move(expected), callbacks.warn),
      input_count_(alphabet.inputs.size()) {}

void Campaign::add_recorded(const Run& run) {
  refuse_foreign_inputs();
  observe(run, {});
  if (was_interrupted_) throw Interrupted();
}

void Campaign::resume(Log& log) {
  log.replay(alphabet_, [&](const Run* run, std::span<const Stake> stakes) {
    if (run == nullptr) return inquiry_.forfeit(stakes);
    refuse_foreign_inputs();
    resumed_steps_ += run->cost();
    observe(*run, stakes);
    if (was_interrupted_) throw Interrupted();
  });
  log_ = &log;
}

void Campaign::experiment(Runner& runner) {
  JobQueue queue(steps_left(), log_, stop_);
  const auto wind_up = [&] {
    queue.close();
    runner.finish();
  };
  try {
    runner.start(queue);
    take_turns(queue, runner);
  } catch (...) {
    stop_.request_stop();
    wind_up();
    throw;
  }
  wind_up();
  take_in(queue.collect_rest());
}

void Campaign::take_turns(JobQueue& queue, Runner& runner) {
  // Whatever came before has used other streams, so no random number serves twice.
  Random random(Random(terms_.seed, steps_)(), log_ == nullptr ? 0 : log_->sittings());
  for (poll_caller(); steps_left() > 0 && !was_interrupted_;) {
    std::vector<Experiment> batch = plan(runner.instances(), random);
    if (batch.empty() && new_runs_ == planned_runs_) return;
    const std::size_t earlier_runs = std::exchange(planned_runs_, planned_runs_ + batch.size());
    queue.add(std::move(batch));
    await(earlier_runs, queue, runner);
  }
}

std::vector<Experiment> Campaign::plan(std::size_t instances, Random& random) {
  const std::size_t pending_steps = std::exchange(pending_steps_, 0);
  if (pending_steps >= steps_left()) return {};
  std::vector<Experiment> batch =
      inquiry_.plan({.steps_observed = steps_,
                     .steps_left = steps_left() - pending_steps,
                     .runs_pending = planned_runs_ - new_runs_,
                     .least_runs = instances == 1 ? 1 : runs_per_instance * instances},
                    random);
  const std::size_t usual_cost = new_runs_ == 0 ? steps_left() : new_steps_ / new_runs_;
  for (Experiment& experiment : batch) {
    experiment.seed = random();
    experiment.is_timed = find_measure(alphabet_.measures, elapsed_measure).has_value();
    experiment.max_steps = std::min(experiment.max_steps, terms_.run_length.value_or(UINT32_MAX));
    if (instances > 1) {
      // A run sets its greatest length aside. Near the end of the budget, that must leave room for others.
      const std::size_t room = steps_left() - std::min(steps_left(), pending_steps + pending_steps_);
      const std::size_t share = std::max(room / instances, 2 * usual_cost);
      experiment.max_steps = static_cast<std::uint32_t>(std::min<std::size_t>(experiment.max_steps, share));
    }
    pending_steps_ += std::min(std::size_t{experiment.max_steps} + 1, usual_cost);
  }
  return batch;
}

void Campaign::await(std::size_t end, JobQueue& queue, Runner& runner) {
  while (new_runs_ < end && steps_left() > 0 && !was_interrupted_) {
    take_in(queue.collect(end, runner.lend_thread() ? milliseconds(0) : poll_interval));
    poll_caller();
  }
}

void Campaign::take_in(const std::vector<Outcome>& outcomes) {
  for (const Outcome& outcome : outcomes) {
    if (!outcome.transcript) {
      inquiry_.forfeit(outcome.stakes);
      continue;
    }
    ++new_runs_;
    new_steps_ += outcome.transcript->cost();
    observe(to_run(*outcome.transcript, alphabet_), outcome.stakes);
  }
  if (!has_checked_labels_ && new_steps_ >= std::min(steps_before_label_warning, steps_left() / 9)) {
    has_checked_labels_ = true;
    const std::string unseen = watch_.unseen();
    if (!unseen.empty()) callbacks_.warn(fmt::format("after {} steps, {}", steps_, unseen));
  }
}

void Campaign::observe(const Run& run, std::span<const Stake> stakes) {
  watch_.add(run);
  inquiry_.observe(run, stakes);
  steps_ += run.cost();
  ++runs_;
  poll_caller();
}

void Campaign::refuse_foreign_inputs() const {
  if (!terms_.has_system || alphabet_.inputs.size() == input_count_) return;
  throw InputError(
      fmt::format("`{}` is not an input of the system", alphabet_.inputs[InputId(input_count_)]));
}

void Campaign::poll_caller() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_poll_ || was_interrupted_) return;
  next_poll_ = now + poll_interval;
  callbacks_.progress({steps_, runs_, planned_runs_ == 0 ? 0 : steps_ + steps_left(), inquiry_.progress()});
  was_interrupted_ = callbacks_.interrupted();
  if (was_interrupted_) stop_.request_stop();
}

std::size_t Campaign::steps_left() const {
  const std::size_t budget = terms_.budget.value_or(std::numeric_limits<std::size_t>::max() / 2);
  return budget - std::min(budget, resumed_steps_ + new_steps_);
}

Findings Campaign::conclude() {
  if (const std::string refused = watch_.always_refused(); !refused.empty()) callbacks_.warn(refused);
  const std::string unseen = watch_.unseen();
  if (!unseen.empty() && !was_interrupted_ && runs_ > 0) throw InputError(unseen);
  Findings findings = inquiry_.conclude();
  findings.steps = steps_;
  findings.runs = runs_;
  const auto is_decided = [](const Result& result) {
    return result.verdict.value_or(Verdict::undecided) != Verdict::undecided;
  };
  if (!unseen.empty()) {
    if (std::ranges::any_of(findings.results, is_decided)) throw InputError(unseen);
    findings.notes.push_back("So far, " + unseen);
  }

  if (was_interrupted_) {
    findings.notes.emplace_back("Interrupted: this is the result so far.");
  } else if (resumed_steps_ > 0 && new_runs_ == 0) {
    findings.notes.push_back(fmt::format(
        "Nothing new was run: this result rests on the runs in {}, and the system may have changed since. {}",
        log_->path(),
        steps_left() == 0 ? "Raise [[--budget]] to go on." : "Use another log to test it afresh."));
  } else if (resumed_steps_ > 0) {
    findings.notes.push_back(
        fmt::format("Carried on from the {} steps in {}.", resumed_steps_, log_->path()));
  }
  return findings;
}

}  // namespace assay
