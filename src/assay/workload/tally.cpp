#include "assay/workload/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/base/error.hpp"
#include "assay/check/compiled.hpp"

namespace assay {
namespace {

/// The truth of a formula on a run that stays open for ever, if that is the same for all such runs.
std::optional<bool> truth_when_open(const Query& query) {
  const Automaton& automaton = query.compiled().formula.automaton;
  if (!automaton.accepting.empty() && !automaton.rejecting.empty()) return std::nullopt;
  return !automaton.accepting.empty();
}

}  // namespace

Tally::Tally(Query query, const Model* model, std::span<const Measure> measures, bool is_aim,
             const Purpose& purpose)
    : query_(std::move(query)), monitor_(query_, model, measures), is_aim_(is_aim), purpose_(purpose) {
  if (query_.is_long_run())
    throw InputError(
        "replay counts separate runs. For the long run, give the strategy to verify or learn as the "
        "[[--workload]]");
  const auto [least, greatest] = monitor_.range();
  if (purpose.gives_verdict && query_.is_reward())
    bets_.emplace(least, greatest, query_.threshold()->value, false, purpose.confidence);
}

void Tally::add(const Run& run, const Alphabet& alphabet, Ending ending) {
  const RunView view{run.initial, run.steps, run.died, run.unanswered, run.measured};
  Bounds value = judge(monitor_, view, alphabet, ending == Ending::halted).value;
  if (run.died && query_.threshold()) value = at_worst(value, query_);
  const bool can_presume = is_aim_ && query_.compiled().kind != Compiled::Kind::reward_until;
  if (value.lower != value.upper && ending == Ending::finished && can_presume) {
    ++presumed_;
    // A strategy gives a formula up only when it can no longer get what it is after.
    const bool holds = truth_when_open(query_).value_or(query_.direction() == Direction::minimum);
    value.lower = value.upper = query_.is_reward() ? value.lower : holds;
  }
  ++runs_;
  if (value.lower != value.upper) ++open_;
  if (value.lower == 1) ++successes_;
  least_.add(value.lower);
  greatest_.add(value.upper);
  if (!bets_) return;
  bets_->add(value.lower, value.upper);
  bets_->decide();
}

Estimate Tally::frequency() const {
  const double share =
      static_cast<double>(successes_ + (truth_when_open(query_) == true ? open_ : 0)) / runs_;
  return {share, least_probability(successes_, runs_, purpose_.confidence),
          greatest_probability(successes_ + open_, runs_, purpose_.confidence)};
}

Estimate Tally::mean_reward() const {
  if (bets_ && bets_->side()) return {least_.mean(), bets_->interval().first, bets_->interval().second};
  return {least_.mean(), std::max(monitor_.range().lower, least_.mean() - least_.margin(purpose_.confidence)),
          std::min(monitor_.range().upper, greatest_.mean() + greatest_.margin(purpose_.confidence))};
}

std::string Tally::account() const {
  using fmt::group_digits;
  const std::string runs = fmt::format("{} run{}", group_digits(runs_), runs_ == 1 ? "" : "s");
  std::string text = query_.is_reward()
                         ? fmt::format("This is the mean of {}{}.", runs,
                                       bets_ && bets_->side() ? "" : ", and its interval is approximate")
                         : fmt::format("The formula held in {} of {}.", group_digits(successes_), runs);
  if (presumed_ > 0) {
    text += fmt::format(
        " The strategy ended {} of them where its model says that nothing can change any more; "
        "the result trusts that.",
        group_digits(presumed_));
  }
  if (open_ > 0) {
    text += fmt::format(" {} ended undecided, and the interval allows for any sequel.", group_digits(open_));
    const bool can_decide = query_.is_reward() || query_.can_witness(true) || query_.can_witness(false);
    if (!can_decide) text += " No finite run can decide this formula: try one with step bounds.";
  }
  return text;
}

Result Tally::result() const {
  Result result{.property = query_.text(), .name = query_.name(), .reason = "No run was completed."};
  if (query_.threshold()) result.threshold = query_.threshold()->value;
  if (purpose_.gives_verdict) result.verdict = Verdict::undecided;
  if (runs_ == 0) return result;
  result.reason = account();
  if (open_ == runs_ && !truth_when_open(query_)) return result;
  result.estimate = query_.is_reward() ? mean_reward() : frequency();
  // The interval is then mostly doubt about those runs, and no number within it is likelier than another.
  if (open_ > most_open_share * runs_) result.estimate->value = NAN;
  if (!purpose_.gives_verdict) return result;
  const bool is_met = query_.is_met_by(result.estimate->lower);
  if (bets_ && bets_->side()) result.verdict = verdict_for(query_, *bets_->side());
  if (!bets_ && is_met == query_.is_met_by(result.estimate->upper))
    result.verdict = is_met ? Verdict::holds : Verdict::fails;
  if (result.verdict != Verdict::undecided) result.basis = presumed_ > 0 ? Basis::model : Basis::sampled;
  if (result.verdict == Verdict::holds) result.reason += " The verdict is about this strategy alone.";
  return result;
}

}  // namespace assay
