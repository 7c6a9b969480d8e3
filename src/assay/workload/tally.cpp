#include "assay/workload/tally.hpp"

#include <fmt/format.h>

#include <algorithm>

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

Tally::Tally(Query query, const Model* model, bool is_aim)
    : query_(std::move(query)), monitor_(query_, model), is_aim_(is_aim) {}

void Tally::add(const Run& run, const Alphabet& alphabet, Ending ending) {
  monitor_.reset(alphabet.outputs[run.initial]);
  for (const auto [input, output] : run.steps) {
    if (output != disabled_output) monitor_.step(alphabet.inputs[input], alphabet.outputs[output]);
  }
  if (ending == Ending::halted) monitor_.halt();
  Bounds value = monitor_.value();
  const bool can_presume = is_aim_ && query_.compiled().kind != Compiled::Kind::reward_until;
  if (!monitor_.is_decided() && ending == Ending::finished && can_presume) {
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
}

Estimate Tally::frequency(double confidence) const {
  const std::optional<bool> truth = truth_when_open(query_);
  const double open_share = truth ? *truth : 0.5;
  return {(successes_ + open_share * open_) / runs_, least_probability(successes_, runs_, confidence),
          greatest_probability(successes_ + open_, runs_, confidence)};
}

Estimate Tally::mean_reward(double confidence) const {
  return {least_.mean(), std::max(0.0, least_.mean() - least_.margin(confidence)),
          std::min(query_.greatest_value(), greatest_.mean() + greatest_.margin(confidence))};
}

std::string Tally::account() const {
  using fmt::group_digits;
  const std::string runs = fmt::format("{} run{}", group_digits(runs_), runs_ == 1 ? "" : "s");
  std::string text = query_.is_reward()
                         ? fmt::format("This is the mean of {}, and its interval is approximate.", runs)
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

Result Tally::result(double confidence) const {
  Result result{.property = query_.text(), .name = query_.name(), .reason = "No run was completed."};
  if (query_.threshold()) result.threshold = query_.threshold()->value;
  if (runs_ == 0) return result;
  result.reason = account();
  if (open_ == runs_ && !truth_when_open(query_)) return result;
  result.estimate = query_.is_reward() ? mean_reward(confidence) : frequency(confidence);
  return result;
}

}  // namespace assay
