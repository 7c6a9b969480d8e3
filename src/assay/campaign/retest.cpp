#include "assay/campaign/retest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/campaign/premises.hpp"
#include "assay/language/property.hpp"

namespace assay {
namespace {

/// A log of so few steps is cheap to do without, so the new runs must give each verdict alone.
constexpr std::size_t few_steps = 1000;
/// Of a longer log's steps: how many new ones it takes before a verdict may lean on it.
constexpr double fresh_share = 0.25;
constexpr double review_growth = 1.5;

/// Whether the fresh estimate is known to be on the verdict's side of the threshold.
bool leans_towards(const Result& fresh, const Result& decided) try {
  const Expr tree = parse_property(decided.property).tree;
  if (!fresh.estimate || !decided.threshold || !tree->details || !tree->details->threshold) return false;
  const bool is_upper = tree->details->relation == Op::less || tree->details->relation == Op::less_equal;
  const double excess = fresh.estimate->value - *decided.threshold;
  return is_upper == (decided.verdict == Verdict::holds) ? excess <= 0 : excess >= 0;
} catch (const InputError&) {
  return false;  // It can be read only in its file.
}

}  // namespace

bool is_judged(const Result& result) {
  return result.verdict.has_value();
}

bool is_decided(const Result& result) {
  return result.verdict.value_or(Verdict::undecided) != Verdict::undecided;
}

void withhold(Result& result, std::string reason) {
  result.verdict = Verdict::undecided;
  result.reason = std::move(reason);
  result.basis.reset();
  result.p_holds.reset();
  result.p_holds_error.reset();
  result.further_steps.reset();
}

Retest::Retest(std::unique_ptr<Inquiry> fresh, const Alphabet& alphabet, std::string log_path)
    : fresh_(std::move(fresh)), alphabet_(alphabet), log_path_(std::move(log_path)), luck_(alphabet) {}

void Retest::remember(const Run& run) {
  if (run.continues) return;
  const auto steps = std::span(run.steps).first(std::min(run.steps.size(), compared_steps));
  beginnings_.add({run.initial, {steps.begin(), steps.end()}});
}

void Retest::add_logged(const Run& run) {
  remember(run);
  logged_beginnings_ = beginnings_.run_count();
  luck_.add(0, run);
  logged_steps_ += run.cost();
}

void Retest::add_fresh(const Run& run, std::span<const Stake> stakes) {
  fresh_->observe(run, stakes);
  fresh_steps_ += run.cost();
  if (change_) return;
  remember(run);
  luck_.add(1, run);
  // A comparison reads the whole log, so it waits for new runs in proportion.
  if (fresh_steps_ > 2 * compared_at_ + logged_steps_ / 100) compare();
}

void Retest::compare() {
  if (change_ || std::exchange(compared_at_, fresh_steps_) == fresh_steps_) return;
  if (const auto difference = difference_since(beginnings_, logged_beginnings_, alphabet_)) {
    change_ = fmt::format("The system has changed since the runs in {}: {}.", log_path_, *difference);
  } else if (luck_.evidence().is_shared) {
    change_ =
        fmt::format("The system repeats the luck that it had in {}, as a fixed seed makes it.", log_path_);
  }
}

void Retest::compare(const Findings& all, const Findings& fresh) {
  for (std::size_t at = 0; at < all.results.size() && !change_; ++at) {
    const Result& result = all.results[at];
    if (is_decided(result) && is_decided(fresh.results[at]) && fresh.results[at].verdict != result.verdict)
      change_ = fmt::format("The new runs overturn the verdict that those in {} gave.", log_path_);
  }
}

std::size_t Retest::least_steps() const {
  if (was_settled_ || logged_steps_ <= few_steps) return SIZE_MAX;
  return std::max(static_cast<std::size_t>(fresh_share * static_cast<double>(logged_steps_)), few_steps);
}

bool Retest::review(const Findings& findings) {
  if (is_finished_ || logged_steps_ == 0) return false;
  if (fresh_steps_ == 0) {
    // A finished campaign is run again, most likely because the system is new: that gets a whole test.
    was_settled_ = std::ranges::any_of(findings.results, is_judged);
    if (was_settled_) wanted_steps_ = least_steps();
    return leads();
  }
  compare();
  if (change_ || std::ranges::none_of(findings.results, is_decided)) return leads();
  const Findings fresh = fresh_->conclude();
  compare(findings, fresh);
  for (std::size_t at = 0; at < findings.results.size(); ++at) {
    if (!is_decided(findings.results[at]) || is_decided(fresh.results[at])) continue;
    wanted_steps_ = std::max(wanted_steps_, least_steps());
    if (!leans_towards(fresh.results[at], findings.results[at]))
      wanted_steps_ = std::max(wanted_steps_, 1 + static_cast<std::size_t>(review_growth * fresh_steps_));
  }
  return leads();
}

Findings Retest::amended(Findings findings) {
  if (logged_steps_ == 0) return findings;
  compare();
  Findings fresh{.results = std::vector<Result>(findings.results.size())};
  if (fresh_steps_ > 0 && (change_ || std::ranges::any_of(findings.results, is_decided))) {
    fresh = fresh_->conclude();
    compare(findings, fresh);
  }
  if (change_) {
    fresh.notes.push_back(fmt::format("{} So this result rests on the {} new steps alone. Start a new log.",
                                      *change_, fmt::group_digits(fresh_steps_)));
    return fresh;
  }
  for (std::size_t at = 0; at < findings.results.size(); ++at) {
    Result& result = findings.results[at];
    if (!is_decided(result) || is_decided(fresh.results[at])) continue;
    if (fresh_steps_ >= least_steps() && leans_towards(fresh.results[at], result)) continue;
    withhold(result,
             fmt::format("With the runs in {} it {}, but the {} new steps do not bear that out yet, and "
                         "the system may have changed. Raise [[--budget]], or start a new log.",
                         log_path_, result.verdict == Verdict::holds ? "holds" : "fails",
                         fmt::group_digits(fresh_steps_)));
  }
  findings.notes.push_back(fmt::format(
      "Carried on from the {} steps in {}. {}", fmt::group_digits(logged_steps_), log_path_,
      fresh_steps_ == 0 ? "Nothing new was run."
                        : fmt::format("The {} new ones showed no change.", fmt::group_digits(fresh_steps_))));
  return findings;
}

}  // namespace assay
