#include "assay/workload/part.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/base/error.hpp"
#include "assay/campaign/stake_book.hpp"
#include "assay/check/compiled.hpp"
#include "assay/workload/periods.hpp"
#include "assay/workload/risks.hpp"

namespace assay {
namespace {

/// Where a formula has no bound, runs start with this limit, which doubles as long as runs end near it.
constexpr std::uint32_t first_run_length = 250;
constexpr std::uint32_t most_run_length = 1'000'000;
constexpr std::size_t stuck_runs_that_blur = 5;
/// While a proposal is promising, it gets this many steps for each of plain counting.
constexpr double steered_share = 4;
constexpr std::size_t steered_batches = 25;
constexpr double estimate_growth = 1.4;

/// Runs that were made for a formula serve it at any threshold.
std::string formula_text(const Query& query) {
  const Expression& node = *query.compiled().node;
  std::string text = fmt::format("{} {} {}", query.is_reward(), node.name, to_text(node.operands[0]));
  for (const std::string& rule : query.rewards().texts()) text += ' ' + rule;
  return text;
}

bool allows_no_failure(const Query& query) {
  return !query.is_reward() && query.threshold()->value == (query.threshold()->is_upper ? 0 : 1);
}

const Stake* find_stake(std::span<const Stake> stakes, const std::string& test) {
  const auto found = std::ranges::find(stakes, test, &Stake::test);
  return found == stakes.end() ? nullptr : &*found;
}

}  // namespace

bool has_role(const Stake& stake) {
  constexpr std::size_t name_length = 15;
  return stake.test.size() == name_length &&
         stake.test.find_first_not_of("0123456789abcdef", 1) == std::string::npos;
}

std::string Common::test(Role role, std::string_view subject) const {
  Fingerprint fingerprint;
  fingerprint.add(subject);
  return fmt::format("{}{}{:07x}", static_cast<char>(role), key, Random(fingerprint.digest)() >> 36U);
}

bool Common::is_plain(const Stake& stake) const {
  if (stake.test.empty() || !std::string_view(stake.test).substr(1).starts_with(key)) return false;
  const auto role = static_cast<Role>(stake.test[0]);
  return role == Role::counted || role == Role::modelled || role == Role::lasting;
}

Part::Part(std::shared_ptr<const Query> query, const Common& common)
    : query_(std::move(query)), common_(common), length_(first_run_length) {
  const std::vector<Measure>& measures = common.alphabet.measures;
  const bool is_recorded = common.purpose.is_recorded;
  if (!query_->has_nested_operators()) {
    if (query_->is_long_run())
      long_run_.emplace(*query_, measures, common.purpose, !is_recorded && !common.settings.no_reset);
    if (!query_->is_long_run() || is_recorded) count_.emplace(*query_, measures, common.purpose);
  }
  require_answerable();
}

void Part::require_answerable() const {
  const std::string& text = query_->text();
  const bool can_model = common_.settings.can_model(*query_);
  if (!count_ && !long_run_ && !can_model)
    throw InputError(text + " nests one operator in another, so no run can be judged by it");
  if (common_.settings.no_reset && !long_run_) {
    throw InputError(text +
                     " is about many runs, and [[--no-reset]] makes one. Ask about the long run, as in " +
                     R"(S<=0.01 [ "fail" ])");
  }
  if (long_run_ && common_.terms.has_system &&
      common_.terms.run_length.value_or(long_run_steps) < long_run_steps) {
    throw InputError(
        fmt::format("{} takes runs of at least {} steps: leave out [[--run-length]]", text, long_run_steps));
  }
  if (!common_.purpose.gives_verdict || !query_->is_reward()) return;
  const Bounds step = long_run_ ? long_run_->step_range() : count_->step_range();
  if (std::isfinite(step.upper - step.lower) || (can_model && !long_run_)) return;
  const std::vector<std::string> names = query_->rewards().names();
  throw InputError(fmt::format(
      "a verdict on {} needs the range of what it adds up, as one rare outlier could outweigh any number of "
      "runs. Give it as in [[--measure {}=0..1000]]; a narrow one saves steps.",
      text, names.empty() ? "ms" : names.back()));
}

void Part::start() {
  counted_test_ = common_.test(Role::counted, formula_text(*query_));
  exploring_test_ = common_.test(Role::exploring, query_->text());
  steered_test_ = common_.test(Role::steered, query_->text());
  modelled_test_ = common_.test(Role::modelled, query_->text());
  if (long_run_) return;
  const std::size_t runs = common_.runs.run_count();
  if (!count_) return hand_over(runs, "No run can be judged by operators inside a formula");
  const bool is_alone = common_.alphabet.inputs.size() == 1;
  if (common_.settings.can_model(*query_) && common_.purpose.gives_verdict) {
    const bool has_no_range =
        std::isinf(count_->step_range().upper) || (is_alone && !query_->steps_to_decide());
    if (query_->is_reward() && has_no_range) return hand_over(runs, "The total has no bound");
    if (is_alone && runs > 0) return hand_over(runs, "The earlier runs were not made for counting");
    if (is_alone && allows_no_failure(*query_))
      return hand_over(runs, "Counting cannot rule a failure out altogether");
  }
  if (common_.purpose.gives_verdict && Steering::is_rare_failure(*query_)) start_steering();
}

void Part::start_steering() {
  const Workload& workload = common_.settings.workload;
  if (steering_ || workload.choose || !Steering::suits(*query_, *common_.workload)) return;
  steering_.emplace(*query_, common_.alphabet, *common_.workload,
                    query_->steps_to_decide().value_or(length_));
  pilot_ = pilots_for({query_.get()}, common_.alphabet, workload);
}

void Part::hand_over(std::size_t runs, std::string why) {
  // Given time, the rarest inputs come too, and the workload's own runs would not show what they do.
  if (common_.purpose.stops_early()) start_steering();
  why_modelled_ = std::move(why);
  view_.emplace(common_.alphabet, [&](const Alphabet& alphabet) {
    return common_.settings.on_model(alphabet, {{query_}, common_.labels});
  });
  for (std::size_t run = 0; run < runs; ++run) {
    if (common_.is_of_workload[run]) view_->observe(common_.runs[run], common_.halts[run], {});
  }
}

void Part::observe(const Run& run, std::span<const Stake> stakes) {
  const std::size_t index = common_.runs.run_count() - 1;
  const bool halts = common_.halts[index];
  if (common_.purpose.is_recorded) {
    if (long_run_) long_run_->add(run, common_.alphabet, false, 0);
    return;
  }
  if (stakes.empty()) return;
  const RunView view = common_.runs[index];
  if (long_run_) {
    if (common_.is_plain(stakes[0]) && static_cast<Role>(stakes[0].test[0]) == Role::lasting)
      long_run_->add(run, common_.alphabet, halts, static_cast<std::uint32_t>(stakes[0].amount));
  } else if (find_stake(stakes, modelled_test_) != nullptr) {
    if (!view_) hand_over(index, "Runs do not decide this formula");
    modelled_steps_ += run.cost();
    view_->observe(view, halts, stakes);
  } else if (steering_ && (stakes[0].test == exploring_test_ || stakes[0].test == steered_test_)) {
    observe_steered(view, index, stakes[0]);
  } else if (view_) {
    if (common_.is_of_workload[index]) view_->observe(view, halts, stakes);
  } else if (find_stake(stakes, counted_test_) != nullptr) {
    observe_counted(view, index);
  }
  const std::size_t steps = common_.runs.step_count();
  if (view_ || (!history_.empty() && steps < estimate_growth * history_.back().steps)) return;
  if (const auto known = estimate(); known && !std::isnan(known->value)) history_.push_back({steps, *known});
}

void Part::observe_counted(RunView run, std::size_t index) {
  const Judgement judgement = count_->judge(run, common_.alphabet, common_.halts[index]);
  count_->add(index, judgement);
  counted_steps_ += judgement.steps + 1;
  adapt_length(judgement, run);
  const bool is_futile = stuck_runs_ >= 2 && (2 * stuck_steps_ > counted_steps_ ||
                                              (stuck_runs_ >= stuck_runs_that_blur && count_->is_blurred()));
  if (is_futile && !count_->is_decided() && common_.settings.can_model(*query_))
    hand_over(index + 1, "Runs do not decide this formula");
}

void Part::observe_steered(RunView run, std::size_t index, const Stake& stake) {
  const Judgement judgement = count_->judge(run, common_.alphabet, common_.halts[index]);
  std::optional<double> weight;
  if (stake.test == steered_test_) {
    weight = steering_->weight_of(run, judgement.steps, static_cast<std::uint64_t>(stake.amount));
    // A proposal that another inquiry made is unknown here, whatever came of it, so the run only teaches.
    if (weight) count_->add_steered(index, judgement, *weight);
  }
  steered_steps_ += run.steps.size() + 1;
  steering_->learn_from(run, judgement, count_->is_failure(judgement), weight);
}

void Part::adapt_length(const Judgement& judgement, RunView run) {
  if (!judgement.is_open()) {
    longest_decided_ = std::max(longest_decided_, judgement.steps);
  } else if (run.steps.size() >= run_length()) {
    const bool can_grow = !common_.terms.run_length && length_ < most_run_length;
    if (can_grow && (longest_decided_ > length_ / 4 || !common_.settings.can_model(*query_))) {
      // With no model to turn to, only a longer run can tell.
      length_ += longest_decided_ > length_ / 4 ? length_ : length_ / 8;
    } else {
      ++stuck_runs_;
      stuck_steps_ += run.steps.size();
    }
  }
}

void Part::forfeit(std::span<const Stake> stakes) {
  if (view_) view_->inquiry().forfeit(stakes);
  if (long_run_ || !count_) return;
  if (find_stake(stakes, counted_test_) != nullptr) count_->forfeit();
  if (find_stake(stakes, steered_test_) != nullptr) count_->forfeit_steered();
}

std::uint32_t Part::run_length() const {
  // Each step may take a try of every input.
  const std::optional<std::uint64_t> steps = query_->steps_to_decide();
  const std::uint64_t needed = steps ? *steps * common_.alphabet.inputs.size() : length_;
  const std::uint32_t limit = common_.terms.run_length.value_or(UINT32_MAX);
  return steps || !common_.terms.run_length ? std::min<std::uint64_t>(needed, limit) : limit;
}

std::vector<Experiment> Part::steered_runs(const Allowance& allowance, std::size_t plain_steps) const {
  if (!steering_) return {};
  Experiment experiment{.strategy = steering_->explorer(),
                        .max_steps = run_length(),
                        .stakes = {{exploring_test_}},
                        .pilot = pilot_};
  if (const Steering::Proposal* const proposal = steering_->promising()) {
    experiment.strategy = proposal->strategy;
    experiment.stakes = {{steered_test_, static_cast<double>(proposal->key)}};
  } else if (!steering_->would_explore(steered_steps_, plain_steps)) {
    return {};
  }
  const std::size_t runs = steered_steps_ / steered_batches / (std::size_t{run_length()} + 1);
  return std::vector(std::max(allowance.least_runs, runs), experiment);
}

std::vector<Experiment> Part::modelled_runs(const Allowance& allowance, Random& random) {
  std::vector<Experiment> batch = view_->inquiry().plan(allowance, random);
  const auto pilot = pilots_for({}, common_.alphabet, common_.settings.workload);
  for (Experiment& experiment : batch) {
    if (common_.alphabet.inputs.size() > 1) experiment.workload = common_.workload;
    experiment.pilot = pilot;
    experiment.stakes.push_back({modelled_test_});
  }
  return batch;
}

std::vector<Experiment> Part::plan(const Allowance& allowance, std::size_t counted_steps, Random& random) {
  if (count_ && count_->is_decided()) return {};
  std::vector<Experiment> steered = steered_runs(allowance, view_ ? modelled_steps_ : counted_steps);
  if (!view_ || (!steered.empty() && steered_steps_ <= steered_share * modelled_steps_)) return steered;
  std::vector<Experiment> modelled = modelled_runs(allowance, random);
  return modelled.empty() ? std::move(steered) : std::move(modelled);
}

double Part::own_steps() const {
  return modelled_steps_ + steered_steps_ / steered_share;
}

std::optional<Estimate> Part::estimate() const {
  if (view_) return view_->inquiry().progress().estimate;
  if (common_.purpose.is_recorded) return std::nullopt;
  return long_run_ ? long_run_->estimate() : count_->estimate();
}

bool Part::is_better_modelled() const {
  // A few long runs say little if each counts once, and a model learns from all their steps.
  constexpr std::size_t most_unused_factor = 10;
  constexpr std::size_t ample_runs = 1000;
  std::size_t used = 0;
  for (const Count::Entry& entry : count_->entries())
    used += common_.halts[entry.run] ? common_.runs[entry.run].steps.size() : entry.judgement.steps + 1;
  return count_->runs() < ample_runs && most_unused_factor * used < common_.runs.step_count();
}

Result Part::counted_result() {
  Result result = count_->result();
  if (result.verdict == Verdict::fails && !query_->is_long_run())
    explain_failures(*count_, common_.runs, common_.alphabet, result);
  if (result.verdict == Verdict::undecided && allows_no_failure(*query_))
    result.reason += " Counting cannot rule a failure out altogether: allow a small chance of it.";
  if (!common_.purpose.is_recorded || common_.purpose.is_stitched || count_->is_blurred()) return result;
  std::vector<Observation> observations;
  std::size_t steps = 0;
  for (const Count::Entry& entry : count_->entries()) {
    // The refusals that mark the end of a complete run are none of the recording's steps.
    const auto taken = common_.runs[entry.run].steps;
    steps += 1 + taken.size() - std::ranges::count(taken, disabled_output, &Step::output);
    if (!entry.judgement.is_open()) observations.push_back({entry.judgement.value.lower, steps});
  }
  describe_periods(observations, common_.purpose.confidence, result);
  return result;
}

Result Part::modelled_result(Findings& findings) {
  Findings own = view_->inquiry().conclude();
  Result result = std::move(own.results.front());
  findings.notes.append_range(own.notes);
  if (common_.alphabet.inputs.size() == 1) {
    findings.model = own.model;
  } else {
    result.strategy = nullptr;
  }
  if (result.basis != Basis::reproduced)
    result.reason =
        fmt::format("{}, so the result rests on a learned model. {}", why_modelled_, result.reason);
  if (result.reason.ends_with(' ')) result.reason.pop_back();
  if (result.verdict != Verdict::holds || !steering_ || !steering_->foresees_failure()) return result;
  result = {
      .property = result.property,
      .name = result.name,
      .estimate = Estimate{NAN, 0, 1},
      .threshold = result.threshold,
      .verdict = Verdict::undecided,
      .reason =
          "The workload's own runs seldom or never broke the requirement, but runs with more of its "
          "rare inputs did, and given time it sends those too. Put a bound on the steps, as in F<=1000."};
  return result;
}

Result Part::result(Findings& findings) {
  const std::size_t runs = common_.runs.run_count();
  if (common_.purpose.is_recorded) {
    if (long_run_ && 2 * long_run_->steps() >= common_.runs.step_count() - runs) return long_run_->result();
    for (std::size_t run = count_ ? count_->runs() : runs; run < runs; ++run)
      count_->add(run, count_->judge(common_.runs[run], common_.alphabet, common_.halts[run]));
    if (count_) {
      Result result = counted_result();
      const bool is_answered = (count_->is_decided() || !count_->is_blurred()) && !is_better_modelled();
      if (is_answered || !common_.settings.can_model(*query_)) return result;
    }
    hand_over(runs, count_ ? "Too few of the recorded runs decide this formula"
                           : "No run can be judged by operators inside a formula");
  }
  if (view_ && (common_.purpose.is_recorded || !count_ || !count_->is_decided()))
    return modelled_result(findings);
  Result result = long_run_ ? long_run_->result() : counted_result();
  result.history = history_;
  if (!history_.empty() && result.estimate && !std::isnan(result.estimate->value))
    result.history.push_back({common_.runs.step_count(), *result.estimate});
  return result;
}

}  // namespace assay
