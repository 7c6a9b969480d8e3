#include "assay/workload/counting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "assay/campaign/premises.hpp"
#include "assay/campaign/retest.hpp"
#include "assay/campaign/stake_book.hpp"
#include "assay/check/compiled.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/learn/measurements.hpp"
#include "assay/workload/part.hpp"

namespace assay {
namespace {

/// A verdict comes up to two batches late, so each is this small a part of the steps so far.
constexpr double counted_batch_share = 0.015;
constexpr std::size_t most_batch_runs = 2000;
/// With no property to decide, runs are this long.
constexpr std::uint32_t aimless_run_length = 100;
/// A run without resets reaches the log in pieces of so many steps.
constexpr std::uint32_t piece_length = 100;
constexpr std::size_t premise_check_growth = 4;

/// Ends runs after `steps`, for a machine that has no pilot to do so.
Strategy ending_after(Strategy workload, std::uint32_t steps) {
  for (Strategy::Memory& memory : workload.memories) {
    std::erase_if(memory.rules, [&](const Strategy::Rule& rule) { return rule.from_time >= steps; });
    memory.rules.push_back({steps});
  }
  return workload;
}

class Counting final : public Inquiry {
 public:
  Counting(const Alphabet& alphabet, const Questions& questions, const Terms& terms,
           CountingSettings settings)
      : common_{alphabet, terms, std::move(settings), questions.labels} {
    common_.purpose = {terms.confidence, common_.settings.gives_verdicts, !terms.has_system,
                       common_.settings.is_stitched};
    for (const auto& query : questions.queries) parts_.emplace_back(query, common_);
    if (common_.settings.no_reset) continuation_ = std::make_shared<Continuation>();
    // A misspelt input is an error before any run.
    const Workload& workload = common_.settings.workload;
    if (workload.strategy && alphabet.inputs.size() > 0) bound_workload(*workload.strategy, alphabet.inputs);
    if (common_.settings.is_stitched) bind_workload();
  }

  void observe(const Run& run, std::span<const Stake> stakes) override {
    if (std::ranges::any_of(stakes, has_role)) start();
    common_.runs.add(run);
    const std::size_t index = common_.runs.run_count() - 1;
    const bool is_plain =
        common_.workload && std::ranges::any_of(stakes, [&](auto& stake) { return common_.is_plain(stake); });
    common_.halts.resize(index + 1);
    common_.halts[index] = halts(common_.runs[index], common_.alphabet, common_.workload.get());
    common_.is_of_workload.resize(index + 1);
    common_.is_of_workload[index] =
        is_plain || common_.purpose.is_recorded || common_.alphabet.inputs.size() == 1;
    if (is_plain) {
      const auto role = static_cast<Role>(stakes[0].test[0]);
      if (role == Role::counted) counted_.add(run);
      if (role == Role::lasting) lasting_.add(run);
    }
    if (common_.workload || common_.purpose.is_recorded) {
      for (Part& part : parts_) part.observe(run, stakes);
    }
  }

  void forfeit(std::span<const Stake> stakes) override {
    if (std::ranges::none_of(stakes, has_role)) return;
    start();
    for (Part& part : parts_) part.forfeit(stakes);
  }

  std::vector<Experiment> plan(const Allowance& allowance, Random& random) override {
    start();
    if (common_.runs.step_count() > premise_check_growth * steps_at_premise_check_) check_premises();
    if (broken_premise_) return {};
    // Whoever has had the fewest steps goes first.
    using Plan = std::function<std::vector<Experiment>()>;
    std::vector<std::pair<double, Plan>> plans;
    for (Part& part : parts_)
      plans.emplace_back(part.own_steps(), [&] { return part.plan(allowance, counted_.steps, random); });
    plans.emplace_back(counted_.steps, [&] { return counted_runs(allowance); });
    plans.emplace_back(lasting_.steps, [&] { return lasting_runs(allowance); });
    std::ranges::stable_sort(plans, {}, &std::pair<double, Plan>::first);
    for (const auto& [steps, plan] : plans) {
      if (std::vector<Experiment> batch = plan(); !batch.empty()) return batch;
    }
    return {};
  }

  Progress progress() const override {
    const auto open = std::ranges::find_if(parts_, &Part::wants_counted_runs);
    if (parts_.empty()) return {};
    const auto estimate = (open == parts_.end() ? parts_.front() : *open).estimate();
    return {.estimate = estimate && !std::isnan(estimate->value) ? estimate : std::nullopt};
  }

  Findings conclude() override {
    if (common_.terms.has_system) start();
    if (!broken_premise_) check_premises();
    Findings findings{.confidence = common_.terms.confidence};
    for (Part& part : parts_) {
      Result result = part.result(findings);
      if (!result.strategy && common_.workload && !common_.settings.workload.choose) {
        Strategy strategy = *common_.workload;
        strategy.property = part.query().text();
        strategy.rewards = part.query().rewards().texts();
        strategy.alphabet.measures = common_.alphabet.measures;
        result.strategy = std::make_shared<const Strategy>(std::move(strategy));
      }
      if (broken_premise_) withhold(result, *broken_premise_);
      findings.results.push_back(std::move(result));
    }
    learn_model(common_.runs, common_.alphabet, common_.labels, common_.settings, findings);
    findings.workload = common_.alphabet.inputs.size() > 1 ? common_.settings.workload.text : "one input";
    const auto asks_for_time = [](const Part& part) {
      return part.query().compiled().node->details->counts_time;
    };
    if (find_measure(common_.alphabet.measures, time_measure) && std::ranges::any_of(parts_, asks_for_time))
      findings.notes.emplace_back(R"(T counts steps here. For the measured time, write R{"time"}.)");
    if (common_.purpose.is_recorded && !parts_.empty()) {
      const std::string& period = common_.terms.period;
      findings.notes.push_back(fmt::format("This speaks of the period that the recording covers{}{}.",
                                           period.empty() ? "" : ": ", period));
    }
    return findings;
  }

 private:
  struct Spent {
    std::size_t runs = 0;
    std::size_t steps = 0;

    void add(const Run& run) {
      ++runs;
      steps += run.cost();
    }
  };

  /// Recorded runs come first, and may be what says what the workload is.
  void start() {
    if (common_.workload) return;
    bind_workload();
    for (Part& part : parts_) part.start();
  }

  void bind_workload() {
    const Workload& workload = common_.settings.workload;
    Strategy strategy = workload.strategy ? *workload.strategy : Strategy();
    if (workload.is_recorded && common_.alphabet.inputs.size() > 1) {
      RecordedInputs inputs;
      for (std::size_t run = 0; run < common_.runs.run_count(); ++run)
        inputs.add(common_.runs[run].initial, common_.runs[run].steps);
      strategy = inputs.strategy(common_.alphabet);
    }
    common_.workload = std::make_shared<const Strategy>(bound_workload(strategy, common_.alphabet.inputs));
    Fingerprint fingerprint;
    fingerprint.add(workload.choose ? workload.text : strategy_json(*common_.workload));
    common_.key = fmt::format("{:07x}", Random(fingerprint.digest)() >> 36U);
  }

  std::vector<Experiment> counted_runs(const Allowance& allowance) {
    std::vector<const Query*> queries;
    Experiment experiment{.strategy = common_.workload};
    std::optional<std::uint32_t> steps = 0;
    for (const Part& part : parts_) {
      if (!part.wants_counted_runs()) continue;
      queries.push_back(&part.query());
      experiment.stakes.push_back(part.counted_stake());
      experiment.max_steps = std::max(experiment.max_steps, part.run_length());
      const auto own = part.query().steps_to_decide();
      steps = steps && own ? std::max(steps, own) : std::nullopt;
    }
    if (parts_.empty() && !continuation_) {
      experiment.max_steps = common_.terms.run_length.value_or(aimless_run_length);
      experiment.stakes = {{common_.test(Role::counted, "")}};
      steps.reset();
    } else if (queries.empty()) {
      return {};
    }
    if (!counted_strategy_ || queries != piloted_) {
      piloted_ = queries;
      pilot_ = pilots_for(queries, common_.alphabet, common_.settings.workload);
      counted_strategy_ = steps ? std::make_shared<const Strategy>(ending_after(*common_.workload, *steps))
                                : common_.workload;
    }
    experiment.strategy = counted_strategy_;
    experiment.pilot = pilot_;
    const auto share = static_cast<std::size_t>(counted_batch_share * static_cast<double>(counted_.runs));
    return std::vector(std::max(allowance.least_runs, std::min(share, most_batch_runs)), experiment);
  }

  std::vector<Experiment> lasting_runs(const Allowance& allowance) {
    const auto open = std::ranges::find_if(parts_, [](const Part& part) { return part.open_long_run(); });
    if (open == parts_.end() && !(continuation_ && parts_.empty())) return {};
    // A piece that has no room for a step costs nothing, and would be planned for ever.
    if (continuation_ && allowance.steps_left < 2) return {};
    const std::uint32_t length = continuation_ ? piece_length : open->open_long_run()->wanted_length();
    const bool is_long = length >= long_run_steps;
    if (is_long && allowance.runs_pending > 0) return {};
    const Experiment experiment{.strategy = common_.workload,
                                .max_steps = length,
                                .stakes = {{common_.test(Role::lasting, ""), static_cast<double>(length)}},
                                .pilot = pilots_for({}, common_.alphabet, common_.settings.workload),
                                .continuation = continuation_};
    const auto share =
        static_cast<std::size_t>(counted_batch_share * static_cast<double>(lasting_.steps) / length);
    return std::vector(is_long ? 1 : std::max(allowance.least_runs, std::min(share, most_batch_runs)),
                       experiment);
  }

  void check_premises() {
    steps_at_premise_check_ = common_.runs.step_count();
    if (common_.purpose.stops_early() && !continuation_)
      broken_premise_ = broken_premise(common_.runs, common_.alphabet);
  }

  Common common_;
  std::deque<Part> parts_;
  Spent counted_;
  Spent lasting_;
  std::shared_ptr<Continuation> continuation_;
  /// These three serve the queries that were open when counted runs were last planned.
  std::vector<const Query*> piloted_;
  std::function<std::unique_ptr<Pilot>()> pilot_;
  std::shared_ptr<const Strategy> counted_strategy_;
  std::size_t steps_at_premise_check_ = 0;
  std::optional<std::string> broken_premise_;
};

}  // namespace

void learn_model(const RunStore& runs, const Alphabet& alphabet, const std::vector<std::string>& labels,
                 const CountingSettings& settings, Findings& findings) {
  if (!settings.learner) return;
  if (!settings.gives_verdicts) findings.measurements = summarise_measurements(runs, alphabet);
  if (runs.step_count() > settings.most_learned_steps || (findings.model && settings.gives_verdicts)) return;
  const std::unique_ptr<Inquiry> learner = settings.learner(alphabet, {{}, labels});
  Run run;
  for (std::size_t at = 0; at < runs.run_count(); ++at) {
    run.initial = runs[at].initial;
    run.steps.assign_range(runs[at].steps);
    run.measured.assign_range(runs[at].measured);
    learner->observe(run, {});
  }
  Findings learned = learner->conclude();
  findings.model = std::move(learned.model);
  findings.fit = std::move(learned.fit);
  findings.notes.append_range(learned.notes);
}

std::unique_ptr<Inquiry> counting_inquiry(const Alphabet& alphabet, const Questions& questions,
                                          const Terms& terms, CountingSettings settings) {
  return std::make_unique<Counting>(alphabet, questions, terms, std::move(settings));
}

}  // namespace assay
