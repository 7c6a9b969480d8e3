#include "assay/blackbox/next_runs.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "assay/base/error.hpp"
#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/search/hunt.hpp"
#include "assay/blackbox/search/monotony.hpp"
#include "assay/blackbox/search/retrace.hpp"
#include "assay/check/controller.hpp"
#include "assay/learn/design/dwell_tests.hpp"
#include "assay/learn/labelled.hpp"

namespace assay::blackbox {
namespace {

Shares shares_for(const Record& record, const Evidence& evidence, bool can_retrace) {
  const Coverage& coverage = *evidence.coverage;
  const bool is_close = evidence.lacks(Gap::too_close);
  Shares shares{.exploring = evidence.lacks(Gap::too_coarse) ? refining_share : exploring_share};
  double search = evidence.lacks(Gap::search) || evidence.lacks(Gap::open_rows) || evidence.lacks(Gap::stall)
                      ? search_share
                      : 0;
  if (evidence.argument == Argument::staying) {
    shares.testing = evidence.lacks(Gap::unconfirmed) ? 1 : 0;
    shares.alternative = is_close ? 1 : 0;
    // How much a leak matters is unclear until the value is known to be clear of the threshold.
    if (is_close) search /= search_share;
  } else if (evidence.argument == Argument::crossing_in_model) {
    shares.exploring = 1;
  } else {
    // The further off the win, the more a better strategy would save.
    const double seeking = evidence.lacks(Gap::lingering)
                               ? 0
                               : std::min(steps_to_win(evidence) / record.runs.step_count() / 2, 1.0);
    const auto thin = static_cast<double>(thin_rows(evidence.product().hypothesis));
    search = seeking / 2;
    shares = {
        .testing = 1,
        .alternative = seeking / 2,
        .exploring = seeking * (exploring_share + most_thinness_share * thin / (thin + many_thin_rows))};
  }
  if (!record.options.aims || coverage.routes.order.empty())
    return {.testing = shares.testing, .exploring = shares.alternative + search + shares.exploring};

  const bool is_open_ended = coverage.missing_steps > 0 || evidence.argument != Argument::staying;
  const bool hunts = is_open_ended || coverage.depth() < coverage.wanted_depth || !evidence.open_rows.empty();
  const bool cycles = is_open_ended && record.options.depth != 0;
  const std::vector<Cycle>& missing = coverage.cycles.missing;
  // One input from the reset, over and over, is the likeliest of all runs to show a fault.
  const bool is_urgent = std::ranges::any_of(missing, [&](const Cycle& cycle) {
    return cycle.word.size() == 1 && cycle.from == coverage.routes.order.front() && cycle.probes > 0 &&
           cycle.kind == Cycle::Kind::plain;
  });
  const double cycle_steps = coverage.cycles.missing_steps();
  // While not even pairs of inputs are covered, the model is still gaining states.
  // Later, cycles and hunts should be done at about the same time.
  const double monotony = is_urgent              ? 2 * monotony_share
                          : coverage.depth() < 2 ? monotony_share / 2
                          : coverage.depth() < coverage.wanted_depth
                              ? monotony_share
                              : std::clamp(cycle_steps / (cycle_steps + coverage.missing_steps + 1),
                                           monotony_share, 2 * monotony_share);
  shares.cycling = search * (!missing.empty() && !hunts ? 1 : cycles || !missing.empty() ? monotony : 0);
  shares.retracing = can_retrace ? retracing_share * (search - shares.cycling) : 0;
  shares.hunting = search - shares.cycling - shares.retracing;
  return shares;
}

/// About how many runs of a policy that gains so much would show on which side of the threshold it is.
double telling_runs(const Evidence& evidence, double gain) {
  const auto [least, most] = evidence.product().range;
  const double threshold = evidence.product().scale.threshold();
  const double spread = std::max((gain - least) * (most - gain), (threshold - least) * (most - threshold));
  return 2 * evidence.needed * (1 + spread / ((gain - threshold) * (gain - threshold)));
}

/// How many runs the credit pays for. It takes their steps, and lets go of what more runs could not use.
std::size_t runs_for(double& credit, double steps, double most_runs) {
  const double runs = std::fmin(std::round(credit / steps), std::ceil(most_runs));
  credit = runs < most_runs ? credit - runs * steps : 0;
  return static_cast<std::size_t>(std::max(runs, 0.0));
}

/// A wait may outlast what the model was followed for. Cutting it short would lose the bet, and save no
/// steps.
double longest_run(const Play& play) {
  constexpr double most_stretch = 5;
  double left = 0;
  for (const Occupancy::Presence& presence : play.occupancy.layers.back()) left += presence.mass;
  const double stretch = left < 1 - least_reach ? std::log(least_stalling_share) / std::log(left) : 1;
  return play.occupancy.longest() *
         (play.occupancy.longest() < 2 * longest_search ? 1 : std::clamp(stretch, 1.0, most_stretch));
}

Experiment playing(const ProductMdp& product, const Alphabet& alphabet, const Play& play, Until until) {
  // Refused steps and surprises make a run longer than the model expects.
  const auto probes = static_cast<std::uint32_t>(
      until == Until::shown && std::ranges::contains(product.is_dead_end, true) ? alphabet.inputs.size() : 0);
  const auto steps = static_cast<std::uint32_t>(longest_run(play) * 3 / 2) + steps_when_lost;
  return {.strategy = std::make_shared<Strategy>(strategy_of(product, alphabet, play, until)),
          .max_steps = std::min(steps, product.objective.horizon.value_or(UINT32_MAX)) + probes,
          .steps_when_lost = steps_when_lost};
}

/// Of a strategy that follows the product from one of its starts, or else its greatest length.
double expected_steps(const Experiment& experiment, const ProductMdp& product, const Routes& routes,
                      std::size_t start) {
  const Strategy& strategy = *experiment.strategy;
  StateId state = product.objective.starts[start].state;
  MemoryId memory = strategy.after_reset(product.hypothesis.starts[start].output);
  double steps = 1;
  double chance = 1;
  for (std::uint32_t time = 0; time < experiment.max_steps && memory.exists() && state.exists(); ++time) {
    const std::span<const InputId> inputs = strategy.inputs_at(memory, time);
    if (inputs.empty()) break;
    steps += chance;
    const InputId input = inputs[time % inputs.size()];
    const ChoiceId choice = product.choice(state, input);
    if (!choice.exists() || product.tries(choice) == 0) continue;
    chance *= routes.after[choice].survival;
    state = routes.after[choice].state;
    memory = strategy.after(memory, {input, routes.after[choice].output});
  }
  return steps;
}

}  // namespace

struct Planner::Batch {
  const Record& record;
  const Evidence& evidence;
  Random& random;
  std::vector<Cycle> cycles;  ///< Those that are missing and not under way.
  std::vector<Run> hunts;     ///< Under way.
  Retracing retracing;
  std::vector<Experiment> runs;
};

void Planner::add_test_runs(Batch& batch) {
  const Evidence& evidence = batch.evidence;
  const ProductMdp& product = evidence.product();
  const bool lingers = evidence.lacks(Gap::lingering);
  const std::uint32_t steps_after = !lingers ? 0
                                    : evidence.has_lingered_long()
                                        ? std::min(least_stall + product.greatest_depth, lingering_steps)
                                        : lingering_steps;
  const double steps = evidence.play.occupancy.steps + batch.record.terms.costs.reset +
                       steps_after * (evidence.play.gain - product.range.lower) / product.span();
  // If the model is wrong, each run goes all the way. So their number grows with those that were seen.
  const double affordable = 1 + static_cast<double>(batch.record.tests.size()) / 2 +
                            2 * credit_.testing / (longest_run(evidence.play) + 1);
  const std::size_t runs = runs_for(
      credit_.testing, std::max(steps, 1.0),
      std::fmin(affordable,
                evidence.bet.growth > 0 || lingers ? INFINITY : telling_runs(evidence, evidence.play.gain)));
  if (runs == 0) return;
  Experiment experiment = playing(product, batch.record.alphabet, evidence.play,
                                  evidence.argument == Argument::staying ? Until::over : Until::shown);
  if (lingers) experiment.strategy = std::make_shared<Strategy>(lasting_strategy(batch.record, evidence));
  experiment.max_steps += steps_after;
  experiment.stakes = {{test_, evidence.bet.stake}};
  batch.runs.insert(batch.runs.end(), runs, experiment);
  if (evidence.bet.stake == 0) return;
  // The winning run is from this batch or one of the last few.
  constexpr std::size_t kept = 4;
  if (staked_.size() == kept) staked_.erase(staked_.begin());
  staked_.push_back(experiment.strategy);
}

void Planner::add_alternative_runs(Batch& batch) {
  const Play play(batch.evidence.product(), batch.evidence.strongest.policy);
  if (const std::size_t runs =
          runs_for(credit_.alternative, play.occupancy.steps + 1, telling_runs(batch.evidence, play.gain)))
    batch.runs.insert(batch.runs.end(), runs,
                      playing(batch.evidence.product(), batch.record.alphabet, play, Until::over));
}

void Planner::add_cycles(Batch& batch) {
  const ProductMdp& product = batch.evidence.searched();
  const Coverage& coverage = *batch.evidence.coverage;
  Monotony monotony(product, coverage.routes, batch.record.alphabet,
                    run_limit(batch.record.query, batch.record.terms), batch.random);
  const auto add = [&](Experiment experiment) -> Experiment& {
    for (std::size_t start = 0; start < product.objective.starts.size(); ++start)
      credit_.cycling -= product.objective.starts[start].probability *
                         expected_steps(experiment, product, coverage.routes, start);
    return batch.runs.emplace_back(std::move(experiment));
  };
  for (; !batch.cycles.empty() && credit_.cycling > batch.cycles.back().steps / 2.0;
       batch.cycles.pop_back()) {
    const Cycle& cycle = cycles_under_way_.emplace_back(batch.cycles.back());
    std::vector<Stake>& stakes = add(monotony.cycle(cycle)).stakes;
    stakes.push_back({cycle_prefix(search_) + name_of(cycle, product)});
    // The steps that the search must take in all are for variety, so only swarms count among them.
    if (cycle.kind == Cycle::Kind::swarm) stakes.push_back({search_});
  }
  while (coverage.cycles.missing.empty() && credit_.cycling > 0) add(monotony.any()).stakes = {{search_}};
}

/// Where a step is risky anyway, the few tries that a sequence gets cannot show that a wait makes it worse.
void Planner::add_dwell_tests(Batch& batch) {
  const Evidence& evidence = batch.evidence;
  if (evidence.argument != Argument::staying || evidence.coverage->missing_steps == 0) return;
  const Occupancy& occupancy = evidence.play.occupancy;
  const Hypothesis& hypothesis = evidence.searched().hypothesis;
  std::vector<double> frequencies(hypothesis.rows.size());
  const Scores scores(evidence.product(), evidence.play.values, evidence.product().range.upper);
  double odds = 0;
  for (const auto [row, visits, variance] :
       std::views::zip(evidence.product().objective.model_choice, occupancy.visits, scores.variance)) {
    if (row.exists()) frequencies[row] += visits / (occupancy.steps + 1);
    odds = std::max(odds, std::min(visits, 1.0) * variance);
  }
  const double share = dwelling_share * std::min(odds / masking_odds, 1.0);
  const RunLimit limit = run_limit(batch.record.query, batch.record.terms);
  const BatchSize size{static_cast<std::size_t>(credit_.hunting), 0, limit.hard};
  BatchPlan plan(hypothesis, learner_, size, batch.random);
  credit_.hunting -= size.steps * test_dwells(plan, frequencies, share, least_search_steps, limit.usual);
  for (Experiment& experiment : std::move(plan).finish())
    batch.runs.emplace_back(std::move(experiment)).stakes = {{search_}};
}

void Planner::add_hunts(Batch& batch) {
  add_dwell_tests(batch);
  const Record& record = batch.record;
  const ProductMdp& product = batch.evidence.searched();
  const Coverage& coverage = *batch.evidence.coverage;
  const RunLimit limit = run_limit(record.query, record.terms);
  Hunt hunt(product, coverage.routes, record.alphabet, coverage.sequences, batch.evidence.open_rows, limit,
            record.terms.costs, batch.random);
  Paths under_way;
  for (const Run& run : batch.hunts) under_way.add(product, {run.initial, run.steps});
  hunt.expect(under_way);
  const std::uint32_t least = std::min(product.greatest_depth + steps_when_lost, limit.usual);
  const std::uint32_t most = std::min<std::size_t>(
      {limit.usual, hidden_state_horizon, record.runs.step_count() / least_stall + least_stall});
  while (credit_.hunting > 0) {
    // Some runs are short even if the model sees no use in a reset: it may have merged a start with a dead
    // end.
    std::uint32_t steps =
        batch.random.chance(0.5) ? 2 * product.greatest_depth + most : least + batch.random.below(least);
    // And a few go all the way, for sequences that matter only with age.
    if (most == hidden_state_horizon && batch.random.chance(0.05)) steps = std::max(steps, limit.usual);
    Hunt::Planned planned = hunt.next(steps);
    credit_.hunting -= planned.steps;
    batch.runs.emplace_back(std::move(planned.experiment)).stakes = {{search_}};
    hunts_under_way_.push_back(std::move(planned.likeliest));
  }
}

void Planner::add_retracing(Batch& batch) {
  const Alphabet& alphabet = batch.record.alphabet;
  const ProductMdp& product = batch.evidence.searched();
  const std::vector<bool> is_last = outputs_into(product.objective.settled, product, alphabet);
  while (credit_.retracing > 0) {
    Script script{batch.retracing.next(batch.random), search_};
    script.inputs.resize(
        std::min<std::size_t>(script.inputs.size(), run_limit(batch.record.query, batch.record.terms).hard));
    credit_.retracing -= static_cast<double>(script.inputs.size() + 1);
    batch.runs.push_back(experiment_of(script, 0, alphabet, is_last));
  }
}

void Planner::add_exploring(Batch& batch, const BatchSize& size) {
  const BatchSize part{static_cast<std::size_t>(std::exchange(credit_.exploring, 0)), 1,
                       exploring_length(size, batch.evidence.searched().greatest_depth)};
  for (Experiment& experiment : explorer_.plan(learner_, part, batch.random)) {
    if (!batch.record.options.aims) experiment.stakes = {{search_}};
    batch.runs.push_back(std::move(experiment));
  }
}

std::vector<Experiment> Planner::first_runs(const BatchSize& size, Random& random) {
  // Nothing says yet where a run is over, so each goes its whole length.
  const BatchSize third{size.steps / 3, size.least_runs, size.run_length};
  return explorer_.plan(learner_, {size.steps, size.least_runs, exploring_length(third, 0)}, random);
}

std::vector<Experiment> Planner::first_runs(const Record& record, const Hypothesis& baseline,
                                            Random& random) const {
  const ProductMdp product(baseline, record.alphabet, record.query);
  const Routes routes(product);
  const RunLimit limit = run_limit(record.query, record.terms);
  std::vector<Experiment> runs;
  if (routes.order.empty()) return runs;
  Sequences sequences(product, routes, limit, std::nullopt);
  sequences.open_shortest();
  Hunt hunt(product, routes, record.alphabet, sequences, {}, limit, record.terms.costs, random);
  for (double steps = 0; steps < 4 * sequences.open_tries();) {
    Hunt::Planned planned = hunt.next(least_stall);
    steps += planned.steps;
    runs.emplace_back(std::move(planned.experiment)).stakes = {{search_}};
  }
  if (const Play play(product, cautious_policy(product)); play.occupancy.steps > 0)
    runs.insert(runs.end(), least_stall, playing(product, record.alphabet, play, Until::shown));
  return runs;
}

std::vector<Experiment> Planner::next_runs(const Record& record, const Evidence& evidence,
                                           const BatchSize& size, Random& random) {
  if (evidence.gaps == std::vector{Gap::few_runs}) {
    const auto resets = static_cast<std::size_t>(std::min<double>(evidence.missing_runs, size.steps));
    return std::vector<Experiment>(resets, {.strategy = std::make_shared<Strategy>(record.alphabet)});
  }
  Batch batch{record,
              evidence,
              random,
              evidence.coverage->cycles.missing,
              std::exchange(hunts_under_way_, {}),
              Retracing(evidence.searched(), evidence.coverage->routes, evidence.model.searched().paths)};
  std::ranges::reverse(batch.cycles);
  for (const Cycle& cycle : std::exchange(cycles_under_way_, {}))
    std::erase_if(batch.cycles, [&](const Cycle& other) { return other.is_like(cycle); });

  const Shares shares = shares_for(record, evidence, batch.retracing.has_targets());
  const double unit = size.steps / (shares.testing + shares.alternative + shares.cycling + shares.hunting +
                                    shares.retracing + shares.exploring);
  ASSAY_ASSERT(std::isfinite(unit));
  const auto earn = [&](double& credit, double share) {
    return (credit = share > 0 ? credit + share * unit : 0) > 0;
  };
  while (batch.runs.empty()) {
    if (earn(credit_.testing, shares.testing)) add_test_runs(batch);
    if (earn(credit_.alternative, shares.alternative)) add_alternative_runs(batch);
    if (earn(credit_.cycling, shares.cycling)) add_cycles(batch);
    if (earn(credit_.hunting, shares.hunting)) add_hunts(batch);
    if (earn(credit_.retracing, shares.retracing)) add_retracing(batch);
    if (earn(credit_.exploring, shares.exploring) && credit_.exploring >= least_batch_steps)
      add_exploring(batch, size);
  }
  return std::move(batch.runs);
}

Strategy lasting_strategy(const Record& record, const Evidence& evidence) {
  const ProductMdp& product = evidence.product();
  const Query& query = record.query;
  const bool ends_in_accepting_component = !query.is_reward() && !evidence.model.unmeasured &&
                                           product.objective.direction == Direction::maximum &&
                                           !query.can_witness(query.direction() == Direction::maximum);
  if (!ends_in_accepting_component) return strategy_of(product, record.alphabet, evidence.play, Until::lost);
  // The product stops at such a component, and only the checker knows how to move inside it.
  const Model model = labelled_model(product.hypothesis, record.alphabet).model;
  const Objective objective = query.objective(model);
  return make_controller(query, model, objective, solve(objective)).strategy;
}

std::size_t thin_rows(const Hypothesis& hypothesis) {
  constexpr std::uint64_t handful = 8;
  return std::ranges::count_if(
      hypothesis.rows, [](const Hypothesis::Row& row) { return row.refusals == 0 && row.total < handful; });
}

std::uint32_t exploring_length(const BatchSize& size, std::uint32_t depth) {
  const std::size_t length = size.least_runs <= 1 ? SIZE_MAX
                                                  : std::max<std::size_t>(3 * size.steps / size.least_runs,
                                                                          2 * depth + steps_when_lost);
  return std::min<std::size_t>(length, size.run_length.value_or(UINT32_MAX));
}

double steps_to_win(const Evidence& evidence) {
  if (evidence.bet.growth <= 0) return HUGE_VAL;
  return std::max(evidence.needed - evidence.reading.crossing.log(), 0.0) / evidence.bet.growth *
         (evidence.play.occupancy.steps + 1);
}

double steps_needed(const Record& record, const Evidence& evidence) {
  const ProductMdp& product = evidence.product();
  const auto steps_so_far = static_cast<double>(record.runs.step_count());
  if (evidence.lacks(Gap::stall) || evidence.lacks(Gap::short_runs)) return HUGE_VAL;
  if (const double steps = std::min(steps_to_win(evidence), record.replays.steps_to_win());
      std::isfinite(steps))
    return steps + (evidence.lacks(Gap::lingering) ? evidence.needed / product.output_floor() : 0);
  // An interval shrinks with the square root of the steps.
  const double gain = evidence.play.gain;
  const bool stays = evidence.argument == Argument::staying;
  const double reach = stays ? evidence.strongest.gain - gain : gain - evidence.least_gain;
  const double ratio = reach > 0 ? reach / std::abs(product.scale.threshold() - gain) : 0;
  double steps =
      steps_so_far * std::max({ratio * ratio - 1, evidence.lacks(Gap::too_coarse) ? 1.0 : 0.0,
                               evidence.lacks(Gap::unconfirmed)
                                   ? evidence.needed / std::max(evidence.agreement.evidence, 1.0) - 1
                                   : 0});

  const Coverage& coverage = *evidence.coverage;
  double tries = 0;
  for (const OpenRow& row : evidence.open_rows) tries += row.tries_needed;
  if (stays && coverage.depth() < coverage.wanted_depth)
    tries = std::max(
        tries, coverage.sequences.open_tries() *
                   std::pow(record.alphabet.inputs.size(), coverage.wanted_depth - coverage.depth() - 1));
  // About as many steps go to reaching what is to be tried.
  return std::max(steps, evidence.missing_runs) + std::max(2 * tries, stays ? coverage.missing_steps : 0) +
         (stays ? coverage.cycles.missing_steps() : 0);
}

}  // namespace assay::blackbox
