#include "assay/blackbox/doubt/survey.hpp"

#include <cmath>

#include "assay/blackbox/doubt/misfit.hpp"
#include "assay/blackbox/doubt/split.hpp"
#include "assay/blackbox/doubt/stalls.hpp"

namespace assay {
namespace {

/// Each split thins the rows. What is left stays open to the challenge, so it delays a verdict at worst.
constexpr int most_splits = 3;

bool is_too_coarse(const Survey& survey, const RunStore& runs) {
  const Game& game = survey.game;
  const double gap =
      std::abs(game.bar.height() - survey.prospects.total()) / (game.range.upper - game.range.lower);
  return misses_outputs(game.hypothesis, runs, gap) || misses_risks(game, survey.prospects, runs, gap);
}

std::unique_ptr<Survey> split_at_secrets(std::unique_ptr<Survey> whole, const Learner& learner,
                                         const Query& query, std::span<const std::string> labels) {
  std::unique_ptr<Survey> split;
  for (int splits = 0; splits < most_splits; ++splits) {
    const Survey& latest = split ? *split : *whole;
    const std::optional<Context> secret = exposed_secret(latest.counts, latest.prospects);
    if (!secret) break;
    split =
        std::make_unique<Survey>(split_at(*secret, latest.counts, learner.runs()), learner, query, labels);
  }
  if (split && !is_too_coarse(*split, learner.runs())) {
    split->is_split = true;
    return split;
  }
  // A too coarse model exposes secrets everywhere, and splitting at a few only thins its rows.
  whole->is_too_coarse = split || is_too_coarse(*whole, learner.runs());
  return whole;
}

std::unique_ptr<Survey> split_at_stall(std::unique_ptr<Survey> whole, const Learner& learner,
                                       const Query& query, std::span<const std::string> labels) {
  const std::optional<Trigger> trigger = stall_trigger(*whole, learner.runs());
  if (!trigger) return whole;
  auto split =
      std::make_unique<Survey>(split_after(*trigger, whole->counts, learner.runs()), learner, query, labels);
  // Waits may also be long because part of the system is slow, and a copy of every state is costly.
  const bool matters = split->crosses() || waiting_in(*whole, learner.runs()).has_stall;
  return matters ? std::move(split) : std::move(whole);
}

}  // namespace

Survey::Survey(Hypothesis hypothesis, const Learner& learner, const Query& query,
               std::span<const std::string> labels, Scope scope)
    : game(std::move(hypothesis), learner.alphabet(), query, labels),
      chances(observed_chances(game)),
      prospects(game, game.solution, chances),
      counts(game, learner.runs(), scope) {}

std::unique_ptr<Survey> take_survey(Learner& learner, const Query& query,
                                    std::span<const std::string> labels) {
  auto survey = std::make_unique<Survey>(learner.hypothesis(), learner, query, labels);
  survey = split_at_stall(std::move(survey), learner, query, labels);
  survey = split_at_secrets(std::move(survey), learner, query, labels);
  survey->waiting = waiting_in(*survey, learner.runs());
  return survey;
}

}  // namespace assay
