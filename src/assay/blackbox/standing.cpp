#include "assay/blackbox/standing.hpp"

#include <algorithm>
#include <cmath>

#include "assay/blackbox/doubt/split.hpp"

namespace assay {
namespace {

/// The model's forecast may be wrong in its graph, so it never outweighs more check runs than this.
constexpr double most_forecast_weight = 1000;
/// It gives a reward's mean but not its spread, which only runs can show.
constexpr double most_reward_forecast_weight = 5;
/// A forecast is lowered by this many standard errors, as the policy was chosen for looking good.
constexpr double forecast_discount = 0.5;

/// After a stall, secrets take this many times the evidence, so that one that causes it shows several times.
constexpr double scrutiny_after_stall = 4;

Solution policy_to_check(const Survey& survey) {
  return survey.crosses() ? cautious_policy(survey.game) : survey.game.solution;
}

Argument argument_for(const Standing& standing, const Terms& terms) {
  if (!standing.survey->crosses()) return Argument::staying;
  if (!terms.has_system) return Argument::crossing_in_model;
  const Game& game = standing.game();
  const bool is_cut_short =
      terms.run_length &&
      !game.bar.is_crossed_by(gain_within(*terms.run_length, game, standing.policy, standing.prospects));
  return is_cut_short ? Argument::crossing_in_model : Argument::crossing_in_runs;
}

/// The log of about how many policies the runs could have been used to choose among.
double freedom_of(const Game& game, const Traffic& traffic) {
  double freedom = 0;
  for (const StateId state : game.mdp().states()) {
    double visits = 0;
    for (const ChoiceId choice : game.mdp().choices(state)) visits += traffic.visits[choice];
    freedom += std::min(visits, 1.0) * std::log(static_cast<double>(game.mdp().choices(state).size()));
  }
  return freedom;
}

std::vector<Front> fronts_of(const Standing& standing, const Learner& learner, const Query& query,
                             std::span<const std::string> labels, Random& random) {
  std::vector<Front> fronts;
  const double evidence = standing.evidence * (standing.doubts_stall() ? scrutiny_after_stall : 1);
  const auto add = [&](const std::shared_ptr<const Survey>& survey, const Solution& policy,
                       const Prospects& prospects) {
    auto secrets =
        open_secrets(survey->counts, prospects, survey->crosses() ? &policy : nullptr, evidence, random);
    if (!secrets.empty()) fronts.push_back({survey, std::move(secrets)});
  };
  add(standing.survey, standing.policy, standing.prospects);
  // The finer survey is the costlier, so it waits until the value is clear of the bar.
  if (standing.is_clear()) {
    const auto finer = std::make_shared<const Survey>(split_by_output(standing.game().hypothesis), learner,
                                                      query, labels, Scope::outputs);
    const Solution policy = policy_to_check(*finer);
    add(finer, policy, Prospects(finer->game, policy, finer->chances));
  }
  return fronts;
}

Forecast forecast_for(const Standing& standing) {
  const Game& game = standing.game();
  const double gain = standing.prospects.total();
  const double error = std::max(gain - standing.least_gain, 0.0) / std::sqrt(2 * standing.evidence);
  const double spread = std::max((gain - game.range.lower) * (game.range.upper - gain), 0.0);
  const double most = game.objective.reward.empty() ? most_forecast_weight : most_reward_forecast_weight;
  return {gain - forecast_discount * error, error > 0 ? std::clamp(spread / (error * error), 1.0, most) : 1};
}

}  // namespace

Standing::Standing(Learner& learner, const Query& query, std::span<const std::string> labels,
                   const CheckRuns& checks, const Terms& terms, Random& random)
    : survey(take_survey(learner, query, labels)),
      evidence(evidence_for(terms.confidence)),
      policy(policy_to_check(*survey)),
      prospects(game(), policy, survey->chances),
      traffic(assay::traffic(game(), policy, survey->chances, prospects)),
      argument(argument_for(*this, terms)),
      rival(strongest_rival(game(), evidence, random)),
      least_gain(assay::least_gain(
          game(), policy,
          evidence + (argument == Argument::crossing_in_model ? freedom_of(game(), traffic) : 0))),
      reading(checks.read_crossing(*survey, policy, learner.runs(), terms.run_length)) {
  // The secrets of a model that further runs will replace are not worth seeking.
  if (argument != Argument::crossing_in_runs && !(is_too_coarse() && terms.has_system))
    fronts = fronts_of(*this, learner, query, labels, random);
  if (argument != Argument::crossing_in_runs)
    coverage = coverage_of(*survey, prospects.total(), learner.runs(), terms);
  switch (argument) {
    case Argument::staying:
      agreement = checks.evidence_of_staying(*survey, learner.runs(), traffic.longest, terms.run_length);
      needs_agreement = terms.has_system && traffic.steps > 0 && agreement < evidence;
      // Only runs to the end tell what share of them stalls, and some formulas have no end.
      is_stalled = doubts_stall() && !(terms.has_system && traffic.steps > 0);
      [[fallthrough]];
    case Argument::crossing_in_model:
      is_proven = has_survived() && coverage.is_complete();
      break;
    case Argument::crossing_in_runs: {
      bet = checks.next_bet(game(), reading, forecast_for(*this));
      // Where the outputs alone will soon show it, that stronger verdict is worth the wait.
      const bool waits = checks.outputs_cross() && reading.crossing.log() < 2 * evidence;
      const bool has_won = reading.crossing.peak_log() >= evidence && !waits;
      // A few long runs can all miss a way out that only some runs come by, so their number counts too.
      const bool has_lingered =
          has_lingered_long() &&
          reading.runs_lingered >= runs_against_surprise(*survey, prospects.total(), evidence);
      needs_lingering = has_won && reading.needs_model && floors_for(game()).of_output > 0 && !has_lingered;
      is_proven = has_won && !needs_lingering;
      break;
    }
  }
}

bool Standing::has_lingered_long() const {
  return reading.steps_lingered * floors_for(game()).of_output >= evidence;
}

Bounds Standing::plausible_gains() const {
  if (is_too_coarse() || is_stalled || (doubts_stall() && needs_agreement)) return game().bar.range();
  Bounds gains{least_gain, rival.gain};
  // A crossing ends the search for hidden states. If the learner has missed some, it may have missed worse.
  if (survey->crosses() && (survey->is_split || survey->is_too_coarse))
    gains.upper = game().bar.range().upper;
  // Rivals cannot move a value that rests on no chance at all, and they know nothing of open secrets.
  if (!fronts.empty() || doubts_stall() || !coverage.is_complete() ||
      (argument == Argument::staying && traffic.steps == 0))
    gains = {std::min(gains.lower, game().bar.height()), std::max(gains.upper, game().bar.height())};
  for (const Front& front : fronts) {
    const double shift = std::ranges::max(front.secrets, {}, &OpenSecret::shift).shift;
    const double shifted = std::clamp(prospects.total() + (argument == Argument::staying ? shift : -shift),
                                      game().range.lower, game().range.upper);
    gains = {std::min(gains.lower, shifted), std::max(gains.upper, shifted)};
  }
  return gains;
}

}  // namespace assay
