#include "assay/blackbox/trial.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "assay/blackbox/reasons.hpp"
#include "assay/check/compiled.hpp"
#include "assay/learn/posterior/estimation.hpp"

namespace assay {
namespace {

constexpr std::size_t verdict_draws = 200;
/// Fewer new steps than this share of the old ones seldom change anything.
constexpr double least_further_share = 0.05;

}  // namespace

Trial::Trial(const Query& query, std::span<const std::string> labels, Learner& learner, const Terms& terms)
    : query_(query),
      labels_(labels),
      learner_(learner),
      terms_(terms),
      bar_(query),
      checks_(query, learner.alphabet()) {
  const bool always_crosses = bar_.is_crossed_by(bar_.range().lower);
  if (always_crosses || !bar_.is_crossed_by(bar_.range().upper)) {
    decide(always_crosses, Basis::model, "The threshold alone decides it, whatever the system does.");
  }
}

void Trial::decide(bool crosses, Basis basis, std::string reason) {
  crosses_ = crosses;
  basis_ = basis;
  reason_ = std::move(reason);
}

std::optional<double> Trial::stake_in(std::span<const Stake> stakes) const {
  const auto stake = std::ranges::find(stakes, query_.text(), &Stake::test);
  return stake == stakes.end() ? std::nullopt : std::optional(stake->amount);
}

void Trial::observe(std::span<const Stake> stakes) {
  if (!is_open()) return;
  const std::size_t index = learner_.runs().run_count() - 1;
  const RunView run = learner_.runs()[index];
  if (bar_.height() == bar_.range().lower && bar_.is_crossed_by(checks_.judge(run).lower)) {
    witness_ = index;
    decide(true, Basis::reproduced, "One run is enough to show it, and there was one.");
  } else if (const auto stake = stake_in(stakes)) {
    checks_.add(index, run, *stake,
                standing_ ? standing_->survey->prospects.total() : std::numeric_limits<double>::quiet_NaN());
    if (checks_.witnessed().log() >= evidence_for(terms_.confidence))
      decide(true, Basis::reproduced, reason_reproduced(checks_));
  }
}

void Trial::forfeit(std::span<const Stake> stakes) {
  if (const auto stake = stake_in(stakes)) checks_.forfeit(*stake);
}

void Trial::update_standing(Random& random) {
  if (std::exchange(runs_assessed_, learner_.runs().run_count()) == learner_.runs().run_count()) return;
  standing_ = std::make_unique<Standing>(learner_, query_, labels_, checks_, terms_, random);
  history_.push_back({learner_.runs().step_count(), *estimate()});
}

void Trial::assess(Random& random) {
  if (!is_open()) return;
  update_standing(random);
  if (standing_ && standing_->is_proven)
    decide(standing_->survey->crosses(), Basis::model, reason_proven(*standing_, checks_));
}

std::vector<Experiment> Trial::plan(Design& explorer, bool aims, const BatchSize& size,
                                    Random& random) const {
  return next_runs(*standing_, {learner_, explorer, aims, query_, labels_, random}, size);
}

std::optional<Estimate> Trial::estimate() const {
  if (!standing_) return std::nullopt;
  return estimate_within(standing_->plausible_gains());
}

void Trial::add_posterior(Result& result, Random& random) const {
  const Hypothesis& hypothesis = standing_->game().hypothesis;
  const LabelledModel labelled = labelled_model(hypothesis, learner_.alphabet(), labels_);
  const RowDraws rows = draw_pooled_rows(hypothesis, verdict_draws, random);
  // Rivals keep to the learned graph; this estimate also allows for what the graph lacks.
  const ValueEstimate learned = estimate_value(hypothesis, labelled, rows, query_, terms_.confidence);
  const Bounds gains = bar_.gains({learned.lower, learned.upper});
  const Bounds plausible = standing_->plausible_gains();
  result.estimate =
      estimate_within({std::min(gains.lower, plausible.lower), std::max(gains.upper, plausible.upper)});
  result.history.back().estimate = *result.estimate;

  Objective objective = objective_on(hypothesis, learner_.alphabet(), query_);
  double holding = 0;
  for (const std::vector<double>& chances : rows.chances) {
    set_edge_probabilities(objective, chances);
    holding += query_.is_met_by(property_value(objective, solve(objective)).middle()) ? 1 : 0;
  }
  // Laplace's rule, since so few draws cannot show certainty.
  result.p_holds = (holding + 1) / (static_cast<double>(rows.chances.size()) + 2);
}

Estimate Trial::estimate_within(Bounds gains) const {
  if (basis_ && crosses_)
    gains = {std::max(gains.lower, bar_.height()), std::max(gains.upper, bar_.height())};
  if (basis_ && !crosses_)
    gains = {std::min(gains.lower, bar_.height()), std::min(gains.upper, bar_.height())};
  const Bounds values = bar_.gains(gains);
  const double value = std::clamp(bar_.gain(standing_->prospects.total()), values.lower, values.upper);
  // Adding zero takes the sign off a negated zero.
  return Estimate{value + 0.0, values.lower + 0.0, values.upper + 0.0};
}

std::vector<std::string> Trial::example_run(const Strategy& strategy) const {
  const std::optional<std::size_t> index = witness_ ? witness_ : checks_.best_run(strategy, learner_.runs());
  if (!index) return {};
  const Alphabet& alphabet = learner_.alphabet();
  const RunView run = learner_.runs()[*index];
  std::vector<std::string> words{alphabet.outputs[run.initial]};
  for (const Step step : run.steps) {
    if (step.output != disabled_output)
      words.insert(words.end(), {alphabet.inputs[step.input], alphabet.outputs[step.output]});
  }
  return words;
}

Result Trial::result(Random& random) {
  assess(random);
  update_standing(random);
  Result result{.property = query_.text(),
                .name = query_.name(),
                .estimate = estimate(),
                .threshold = query_.threshold()->value,
                .verdict = Verdict::undecided,
                .basis = basis_,
                .reason = reason_,

                .history = history_};
  if (basis_) {
    result.verdict = crosses_ == query_.is_existential() ? Verdict::holds : Verdict::fails;
  } else if (standing_) {
    result.reason = reason_undecided(*standing_, learner_.alphabet(), terms_);
    if (const double steps = steps_needed(*standing_, learner_, terms_); steps < 1e15) {
      result.further_steps =
          static_cast<std::size_t>(std::max(steps, least_further_share * learner_.runs().step_count() + 1));
    }
  } else {
    result.reason = "There are no runs yet.";
  }
  if (standing_) {
    add_posterior(result, random);
    Strategy strategy = lasting_strategy(*standing_, query_, learner_.alphabet(), labels_);
    strategy.property = to_text(query_.compiled().node);
    strategy.rewards = query_.rewards().texts();
    result.example_run = example_run(strategy);
    result.strategy = std::make_shared<Strategy>(std::move(strategy));
  }
  return result;
}

}  // namespace assay
