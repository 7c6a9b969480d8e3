#include "assay/blackbox/next_runs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "assay/blackbox/challenge.hpp"
#include "assay/blackbox/pursuit.hpp"
#include "assay/check/controller.hpp"
#include "assay/learn/labelled.hpp"

namespace assay {
namespace {

/// A run that goes on after the model calls it over is long enough to outlast a retry counter or a timer.
constexpr std::uint32_t lingering_steps = 100;
/// Random steps after a surprise from which a strategy cannot recover.
constexpr std::uint32_t steps_when_lost = 4;

/// An exploring run may take this many of the equal shares of a batch's least runs.
constexpr std::size_t exploring_shares = 3;

/// A batch with a long run has steps for this share of it for each of its least runs, so that no instance
/// waits.
constexpr double long_batch_share = 0.25;
/// Such a batch waits until there are this many times its steps, or until nothing else is left to do.
constexpr std::size_t steps_before_long_batch = 4;

/// One policy gets no more runs in a batch than would settle it, but at least these.
constexpr double least_telling_runs = 8;

/// Parts of a batch, against 1 for check runs and 1 for the rival's. The challenge starts small, since how
/// much a secret matters is unclear until the value is known to be clear of the bar.
constexpr double early_challenge_share = 0.5;
constexpr double challenge_share = 3;
/// Exploring is a sideline unless the model is known to be too coarse.
constexpr double exploring_share = 0.2;
constexpr double refining_share = 4;
/// Among hundreds of barely tried rows some always look promising, and a batch of check runs refutes only one
/// strategy. So exploring gains up to this share, and half of it at so many rows.
constexpr double most_thinness_share = 24;
constexpr double many_barely_tried_rows = 1500;
constexpr std::uint64_t barely_tried = 8;

struct Shares {
  double checking = 0;
  double rival = 0;
  double challenge = 0;
  double exploring = 0;
};

double steps_to_win(const Standing& standing) {
  if (standing.bet.growth <= 0) return std::numeric_limits<double>::infinity();
  return std::max(standing.evidence - standing.reading.crossing.log(), 0.0) / standing.bet.growth *
         (standing.traffic.steps + 1);
}

double thinness_share(const Hypothesis& hypothesis) {
  const double rows = barely_tried_rows(hypothesis);
  return most_thinness_share * rows / (rows + many_barely_tried_rows);
}

Shares shares_for(const Standing& standing, std::size_t steps_so_far) {
  const double challenge = standing.fronts.empty() ? 0
                           : standing.is_clear()   ? challenge_share
                                                   : early_challenge_share;
  switch (standing.argument) {
    case Argument::staying:
      return {standing.needs_agreement ? 1.0 : 0.0, standing.is_clear() ? 0.0 : 1.0, challenge,
              standing.is_too_coarse() ? refining_share : exploring_share};
    case Argument::crossing_in_model:
      return {0, 0, challenge, 1};
    case Argument::crossing_in_runs:
      break;
  }
  // The further off the win, the more a better strategy would save.
  const double distance = steps_to_win(standing) / static_cast<double>(steps_so_far);
  const double searching = std::min(distance / 2, 1.0);
  return {1, searching / 2, 0, searching * (0.5 + thinness_share(standing.game().hypothesis))};
}

/// About how many runs of a policy that gains so much would show on which side of the bar it is.
double telling_runs(const Standing& standing, double gain) {
  const auto [least, most] = standing.game().range;
  const double bar = standing.game().bar.height();
  const double spread = std::max((gain - least) * (most - gain), (bar - least) * (most - bar));
  return least_telling_runs + 2 * standing.evidence * spread / ((gain - bar) * (gain - bar));
}

/// Returns the steps that are left over.
double repeat(const Experiment& experiment, double steps, double cost, double most_runs,
              std::vector<Experiment>& batch) {
  const double runs = std::fmin(steps / cost, most_runs);
  batch.insert(batch.end(), static_cast<std::size_t>(std::ceil(runs)), experiment);
  return runs < most_runs ? 0 : steps - runs * cost;
}

Experiment pursuing(const Game& game, const Alphabet& alphabet, const Solution& policy,
                    const Prospects& prospects, const Traffic& flow, Until until) {
  // Refused steps and surprises make a run longer than the model expects.
  const auto probes = static_cast<std::uint32_t>(
      until == Until::shown && std::ranges::contains(game.is_dead_end, true) ? alphabet.inputs.size() : 0);
  return {.strategy = std::make_shared<Strategy>(pursuit(game, alphabet, policy, prospects, until)),
          .max_steps = flow.longest + flow.longest / 2 + steps_when_lost + probes,
          .steps_when_lost = steps_when_lost};
}

double add_check_runs(const Standing& standing, const Workshop& workshop, double steps,
                      std::vector<Experiment>& batch) {
  Experiment experiment =
      pursuing(standing.game(), workshop.learner.alphabet(), standing.policy, standing.prospects,
               standing.traffic, standing.argument == Argument::staying ? Until::over : Until::shown);
  experiment.stakes = {{workshop.query.text(), standing.bet.stake}};
  double cost = standing.traffic.steps + 1;
  if (standing.needs_lingering) {
    experiment.strategy = std::make_shared<Strategy>(
        lasting_strategy(standing, workshop.query, workshop.learner.alphabet(), workshop.labels));
    const std::uint32_t steps_after =
        standing.has_lingered_long()
            ? std::min(brief_lingering_steps + standing.game().greatest_depth(), lingering_steps)
            : lingering_steps;
    experiment.max_steps += steps_after;
    const Bounds range = standing.game().range;
    cost += steps_after * (standing.prospects.total() - range.lower) / (range.upper - range.lower);
  }
  const bool is_paying = standing.bet.growth > 0 || standing.needs_lingering;
  return repeat(experiment, steps, cost,
                is_paying ? INFINITY : telling_runs(standing, standing.prospects.total()), batch);
}

double add_rival_runs(const Standing& standing, const Alphabet& alphabet, double steps,
                      std::vector<Experiment>& batch) {
  const Game& game = standing.game();
  const Prospects prospects(game, standing.rival.policy, standing.survey->chances);
  const Traffic flow = traffic(game, standing.rival.policy, standing.survey->chances, prospects);
  return repeat(pursuing(game, alphabet, standing.rival.policy, prospects, flow, Until::over), steps,
                flow.steps + 1, telling_runs(standing, prospects.total()), batch);
}

/// Returns the steps that the rest of the batch should have.
std::size_t add_coverage(const Standing& standing, const Workshop& workshop, const BatchSize& size,
                         std::vector<Experiment>& batch) {
  const Coverage& coverage = standing.coverage;
  const Learner& learner = workshop.learner;
  std::size_t steps = size.steps;
  const auto long_batch =
      static_cast<std::size_t>(coverage.long_run_steps * std::max(long_batch_share * size.least_runs, 1.0));
  if (coverage.missing_long_runs > 0 &&
      (standing.has_survived() || learner.runs().step_count() >= steps_before_long_batch * long_batch)) {
    const Survival survival(standing.game(), coverage.long_run_steps);
    batch.push_back({.strategy = std::make_shared<Strategy>(
                         surviving(standing.game(), learner.alphabet(), survival, workshop.random)),
                     .max_steps = coverage.long_run_steps + steps_when_lost});
    if (size.least_runs > 1) steps = std::max(steps, long_batch);
  }
  if (!standing.has_survived()) return steps;
  const auto bare_resets = static_cast<std::size_t>(std::min<double>(coverage.missing_runs, steps));
  batch.insert(batch.end(), bare_resets, {.strategy = std::make_shared<Strategy>(learner.alphabet())});
  return std::max<std::size_t>(steps - bare_resets, 1);
}

}  // namespace

Strategy lasting_strategy(const Standing& standing, const Query& query, const Alphabet& alphabet,
                          std::span<const std::string> labels) {
  const Game& game = standing.game();
  const bool holds_in_crossing = query.direction() == Direction::maximum;
  const bool ends_in_accepting_component = !query.is_reward() &&
                                           game.objective.direction == Direction::maximum &&
                                           !query.can_witness(holds_in_crossing);
  if (!ends_in_accepting_component)
    return pursuit(game, alphabet, standing.policy, standing.prospects, Until::lost);
  // The game stops at such a component, and only the checker knows how to move inside it.
  const Model model = labelled_model(game.hypothesis, alphabet, labels).model;
  const Objective objective = query.objective(model);
  return make_controller(query, model, objective, solve(objective)).strategy;
}

std::size_t barely_tried_rows(const Hypothesis& hypothesis) {
  return std::ranges::count_if(hypothesis.rows, [](const Hypothesis::Row& row) {
    return row.refusals == 0 && row.total < barely_tried;
  });
}

std::optional<std::uint32_t> exploring_length(const BatchSize& size, std::uint32_t depth) {
  if (size.least_runs <= 1) return size.run_length;
  const std::size_t length =
      std::max<std::size_t>(exploring_shares * size.steps / size.least_runs, 2 * depth + steps_when_lost);
  return std::min<std::size_t>(length, size.run_length.value_or(UINT32_MAX));
}

std::vector<Experiment> next_runs(const Standing& standing, const Workshop& workshop, const BatchSize& size) {
  const Alphabet& alphabet = workshop.learner.alphabet();
  Shares shares = shares_for(standing, workshop.learner.runs().step_count());
  if (!workshop.aims)
    shares = {.checking = shares.checking, .exploring = shares.rival + shares.challenge + shares.exploring};
  std::vector<Experiment> batch;
  const double unit = static_cast<double>(add_coverage(standing, workshop, size, batch)) /
                      (shares.checking + shares.rival + shares.challenge + shares.exploring);
  const auto part = [&](double share) {
    return BatchSize{static_cast<std::size_t>(std::ceil(share * unit)), 1, size.run_length};
  };

  double spare_steps = 0;
  if (shares.checking > 0) spare_steps += add_check_runs(standing, workshop, shares.checking * unit, batch);
  if (shares.rival > 0) spare_steps += add_rival_runs(standing, alphabet, shares.rival * unit, batch);
  (shares.challenge > 0 ? shares.challenge : shares.exploring) += spare_steps / unit;
  for (std::size_t front = 0; shares.challenge > 0 && front < standing.fronts.size(); ++front) {
    const auto& [survey, secrets] = standing.fronts[front];
    const double share = shares.challenge / static_cast<double>(standing.fronts.size());
    const Challenge challenge = plan_challenge(*survey, alphabet, secrets, part(share), workshop.random);
    if (challenge.experiments.empty()) shares.exploring += share;
    batch.append_range(challenge.experiments);
  }
  if (shares.exploring > 0) {
    BatchSize exploring = part(shares.exploring);
    exploring.run_length = exploring_length(size, standing.game().greatest_depth());
    batch.append_range(workshop.explorer.plan(workshop.learner, exploring, workshop.random));
  }
  return batch;
}

double steps_needed(const Standing& standing, const Learner& learner, const Terms& terms) {
  const auto steps_so_far = static_cast<double>(learner.runs().step_count());

  if (standing.is_stalled || (standing.doubts_stall() && standing.needs_agreement))
    return std::numeric_limits<double>::infinity();
  if (standing.argument == Argument::crossing_in_runs) {
    const double lingering =
        standing.needs_lingering ? standing.evidence / floors_for(standing.game()).of_output : 0;
    if (const double steps = steps_to_win(standing); std::isfinite(steps)) return steps + lingering;
  }
  // An interval shrinks with the square root of the steps.
  const double gain = standing.prospects.total();
  const double reach =
      standing.argument == Argument::staying ? standing.rival.gain - gain : gain - standing.least_gain;
  const double ratio = reach > 0 ? reach / std::abs(standing.game().bar.height() - gain) : 0;
  double steps = steps_so_far * std::max(ratio * ratio - 1, 0.0);
  if (standing.is_too_coarse()) steps = std::max(steps, steps_so_far);
  if (standing.needs_agreement) {
    steps = std::max(steps, steps_so_far * (standing.evidence / std::max(standing.agreement, 1.0) - 1));
  }

  const Coverage& coverage = standing.coverage;
  steps = std::max(steps, coverage.missing_runs +
                              static_cast<double>(coverage.missing_long_runs * coverage.long_run_steps));

  Random random(terms.seed);
  const BatchSize size{learner.runs().step_count(), 1, terms.run_length};
  for (const auto& [survey, secrets] : standing.fronts) {
    const Challenge challenge = plan_challenge(*survey, learner.alphabet(), secrets, size, random);
    if (challenge.experiments.empty()) return std::numeric_limits<double>::infinity();
    steps += challenge.steps_needed;
  }
  return steps;
}

}  // namespace assay
