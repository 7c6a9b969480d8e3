#include "assay/workload/count.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

/// A bound on the length of runs is trusted after so many, when one in a hundred would have passed it.
constexpr std::size_t runs_to_trust_lengths = 300;
/// A live system also gets so many steps, which short runs would not take.
constexpr std::size_t steps_to_trust_lengths = 5000;

std::optional<double> threshold_to_test(const Query& query, const Purpose& purpose) {
  return purpose.gives_verdict ? std::optional(query.threshold()->value) : std::nullopt;
}

std::string runs_text(std::size_t runs) {
  return fmt::format("{} run{}", fmt::group_digits(runs), runs == 1 ? "" : "s");
}

}  // namespace

Verdict verdict_for(const Query& query, BoundedMean::Side side) {
  return side == failing_side(query) ? Verdict::fails : Verdict::holds;
}

BoundedMean::Side failing_side(const Query& query) {
  return query.threshold()->is_upper ? BoundedMean::Side::above : BoundedMean::Side::below;
}

Bounds at_worst(Bounds value, const Query& query) {
  const double worst = query.threshold()->is_upper ? value.upper : value.lower;
  return {worst, worst};
}

Count::Count(const Query& query, std::span<const Measure> measures, const Purpose& purpose)
    : query_(query),
      purpose_(purpose),
      monitor_(query, nullptr, measures),
      range_(monitor_.range()),
      bets_(range_.lower, range_.upper, threshold_to_test(query, purpose), !query.is_reward(),
            purpose.confidence) {}

Judgement Count::judge(RunView run, const Alphabet& alphabet, bool halts) {
  Judgement judgement = assay::judge(monitor_, run, alphabet, halts);
  judgement.is_by_death = run.died && query_.threshold() && judgement.is_open();
  if (judgement.is_by_death) judgement.value = at_worst(judgement.value, query_);
  return judgement;
}

void Count::add(std::size_t run, const Judgement& judgement) {
  const auto [lower, upper] = judgement.value;
  entries_.push_back({static_cast<std::uint32_t>(run), judgement});
  ++runs_;
  steps_ += judgement.steps + 1;
  if (judgement.is_open()) {
    ++open_;
  } else {
    decided_.add(lower);
    if (std::isinf(lower)) ++endless_;
    if (std::isfinite(lower)) finite_.add(lower);
  }
  if (judgement.is_by_death) ++deaths_;
  if (lower == 1) ++successes_;
  least_.add(lower);
  greatest_.add(upper);
  if (is_exact_share()) return;
  bets_.add(lower, upper);
  if (purpose_.gives_verdict && std::isinf(range_.upper - range_.lower)) bound_by_length(judgement);
  if (!purpose_.stops_early()) return;
  bets_.decide();
  if (length_bets_ && runs_ >= runs_to_trust_lengths && steps_ >= steps_to_trust_lengths)
    length_bets_->decide();
}

void Count::bound_by_length(const Judgement& judgement) {
  const Bounds step = step_range();
  if (std::isinf(step.upper - step.lower)) return;
  const auto add = [&](const Judgement& run) {
    const double least = longest_ * step.lower;
    const double greatest = longest_ * step.upper;
    length_bets_->add(std::isinf(run.value.lower) ? least : run.value.lower,
                      std::isinf(run.value.upper) ? greatest : run.value.upper);
  };
  if (length_bets_ && judgement.steps * 3 <= longest_ * 2) return add(judgement);
  longest_ = 2 * judgement.steps + 8;
  length_bets_.emplace(longest_ * step.lower, longest_ * step.upper, query_.threshold()->value, false,
                       purpose_.confidence);
  for (const Entry& entry : entries_) add(entry.judgement);
}

void Count::add_steered(std::size_t run, const Judgement& judgement, double weight) {
  entries_.push_back({static_cast<std::uint32_t>(run), judgement, static_cast<float>(weight)});
  const bool has_failed = is_failure(judgement);
  const double risk = has_failed ? weight : 0;
  const double number = query_.threshold()->is_upper ? risk : 1 - risk;
  ++steered_runs_;
  if (has_failed) ++steered_failures_;
  steered_.add(number);
  bets_.add_reweighted(number, failing_side(query_));
  bets_.decide();
}

void Count::forfeit() {
  if (!is_exact_share()) bets_.add(range_.lower, range_.upper);
}

void Count::forfeit_steered() {
  bets_.add_reweighted(query_.threshold()->is_upper ? 0 : 1, failing_side(query_));
}

bool Count::is_failure(const Judgement& judgement) const {
  return !query_.is_met_by(judgement.value.lower) && !query_.is_met_by(judgement.value.upper);
}

bool Count::is_blurred() const {
  if (open_ == 0) return false;
  if (!purpose_.gives_verdict) return open_ > most_open_share * runs_;
  const double threshold = query_.threshold()->value;
  // Open runs that take up half of the gap to the threshold make a verdict four times as dear.
  const double width = greatest_.mean() - least_.mean();
  return !(threshold < least_.mean() - width || threshold > greatest_.mean() + width);
}

std::optional<BoundedMean::Side> Count::shown_side() const {
  if (!purpose_.gives_verdict) return std::nullopt;
  if (query_.is_met_by(range_.lower) == query_.is_met_by(range_.upper))
    return query_.is_met_by(range_.lower) == query_.threshold()->is_upper ? Side::below : Side::above;
  if (is_exact_share()) {
    const auto [lower, upper] = interval();
    if (lower > query_.threshold()->value) return Side::above;
    return upper < query_.threshold()->value ? std::optional(Side::below) : std::nullopt;
  }
  if (bets_.side() || !length_bets_ || !length_bets_->side()) return bets_.side();
  // Where the range has an end, the bets that assume nothing will do. A run that is still going may not end.
  const bool has_end = std::isfinite(length_bets_->side() == Side::above ? range_.lower : range_.upper);
  return has_end || open_ > 1 || std::isinf(decided_.mean()) ? std::nullopt : length_bets_->side();
}

double Count::mean() const {
  const bool is_steered =
      steered_failures_ > 0 && shown_side() == failing_side(query_) &&
      steered_failures_ > (query_.threshold()->is_upper ? successes_ : runs_ - successes_);
  if (is_steered) return std::clamp(steered_.mean(), 0.0, 1.0);
  return open_ == runs_ || open_ > std::max(1.0, most_open_share * runs_) ? NAN : decided_.mean();
}

std::pair<double, double> Count::interval() const {
  const double confidence = purpose_.confidence;
  if (is_exact_share()) {
    return {least_probability(successes_, runs_, confidence),
            greatest_probability(successes_ + open_, runs_, confidence)};
  }
  if (!purpose_.gives_verdict && std::isinf(range_.upper - range_.lower)) {
    // The end of the budget leaves one run open, whatever its value.
    const RunningMean& least = open_ > 1 ? least_ : decided_;
    const RunningMean& greatest = open_ > 1 ? greatest_ : decided_;
    return {std::max(range_.lower, least.mean() - least.margin(confidence)),
            std::min(range_.upper, greatest.mean() + greatest.margin(confidence))};
  }
  auto bounds = bets_.interval();
  if (length_bets_ && runs_ >= runs_to_trust_lengths && open_ <= 1 && !bets_.side()) {
    const auto assumed = length_bets_->interval();
    if (std::isinf(range_.lower)) bounds.first = assumed.first;
    if (std::isinf(range_.upper)) bounds.second = assumed.second;
  }
  return bounds;
}

std::optional<Estimate> Count::estimate() const {
  if (runs_ + steered_runs_ == 0) return std::nullopt;
  const double value = mean();
  const auto [lower, upper] = interval();
  return Estimate{value, std::fmin(lower, value), std::fmax(upper, value)};
}

std::string Count::account() const {
  if (runs_ + steered_runs_ == 0) return "No run was completed.";
  const bool deaths_count_as_held = deaths_ > 0 && query_.threshold()->is_upper;
  std::string text = query_.is_reward()
                         ? fmt::format("This is the mean of {}.", runs_text(runs_ - open_))
                         : fmt::format("The formula held in {} of {}.",
                                       fmt::group_digits(successes_ - (deaths_count_as_held ? deaths_ : 0)),
                                       runs_text(runs_));
  if (deaths_ > 0)
    text += fmt::format(" {} died undecided, which counts against the requirement.", runs_text(deaths_));
  if (endless_ > 0 && endless_ < runs_ - open_) {
    text += fmt::format(
        " {} of them can never finish, which makes it infinite; the mean of the others is {:.6g}.",
        fmt::group_digits(endless_), finite_.mean());
  }
  if (steered_runs_ > 0) {
    text += fmt::format(
        " Another {} steered towards rare inputs, and weighted by how seldom the workload sends them; {} "
        "broke the requirement.",
        steered_runs_ == 1 ? "was" : fmt::format("{} were", fmt::group_digits(steered_runs_)),
        fmt::group_digits(steered_failures_));
  }
  if (open_ > 0)
    text += fmt::format(" {} ended undecided, and the interval allows for any sequel.", runs_text(open_));
  if (!purpose_.gives_verdict && query_.is_reward() && std::isinf(range_.upper - range_.lower))
    text += " The interval is approximate, as the total has no range.";
  return text;
}

std::optional<std::size_t> Count::further_steps() const {
  const double gap = std::abs(mean() - query_.threshold()->value);
  if (!(gap > 0) || runs_ < 2) return std::nullopt;
  const double room = mean() > query_.threshold()->value ? mean() - range_.lower : range_.upper - mean();
  // What a run adds to the evidence is limited by the noise, and by the greatest stake. Finding that stake
  // costs some evidence too.
  const double runs = (bets_.evidence_needed() + 1.5) * std::max(2 * decided_.variance() / gap, room) / gap;
  const double steps = std::max(runs - runs_, runs_ / 4.0) * steps_ / runs_;
  return steps < 1e15 ? std::optional(static_cast<std::size_t>(steps)) : std::nullopt;
}

Result Count::result() {
  if (purpose_.gives_verdict && !purpose_.stops_early()) {
    bets_.decide();
    if (length_bets_ && runs_ >= runs_to_trust_lengths) length_bets_->decide();
  }
  Result result{
      .property = query_.text(), .name = query_.name(), .estimate = estimate(), .reason = account()};
  if (query_.threshold()) result.threshold = query_.threshold()->value;
  if (!purpose_.gives_verdict) return result;
  const std::optional<Side> side = shown_side();
  result.verdict = side ? verdict_for(query_, *side) : Verdict::undecided;
  if (!side) {
    if (!is_blurred()) result.further_steps = further_steps();
  } else if (length_bets_ && !bets_.side()) {
    result.basis = Basis::model;
    result.reason += fmt::format(
        " The formula sets no bound on steps, so this assumes that no run takes more than {}, well above the "
        "longest so far. With a bound, as in C<={}, nothing is assumed.",
        longest_, longest_);
  } else {
    result.basis = Basis::sampled;
    if (!purpose_.is_stitched) result.reason += " This assumes only that runs are independent.";
  }
  return result;
}

}  // namespace assay
