#include <algorithm>
#include <cmath>

#include "assay/learn/design/design.hpp"
#include "assay/learn/design/replays.hpp"
#include "assay/learn/design/tour.hpp"
#include "assay/learn/influence.hpp"
#include "assay/stats/sampling/simplex.hpp"
#include "assay/system/play.hpp"

namespace assay {
namespace {

/// Shares of a batch. Random runs look where the hypothesis is too wrong to plan; the best strategies of
/// posterior draws test the paths that the values rest on; a tour samples the rows that they vary with.
/// What is left explores.
constexpr double random_share = 0.05;
constexpr double strategy_share = 0.25;
constexpr double variance_share = 0.3;
/// Where the whole budget goes to learning, the strategies' share grows from the first of these to the
/// second: what is explored late can no longer be put to use, and the last strategies are the ones to test.
constexpr double first_strategy_share = 0.2;
constexpr double last_strategy_share = 0.75;
/// Shares that add up to more than 1 make the batch larger.
constexpr double most_replay_share = 0.55;
/// Exploring keeps the first of these shares, and up to the second to give each untried row so many steps.
constexpr double least_exploring_share = 0.05;
constexpr double most_untried_share = 0.6;
constexpr double steps_per_untried_row = 100;
/// An outcome that settles a query as its best strategy would like is worth this many replays of another.
constexpr double goal_interest = 5;
/// This much of the share of a goal that was never seen goes to runs on a few of the inputs.
constexpr double swarm_share_of_unseen = 0.5;
/// The chance that such a run gets one more input.
constexpr double swarm_growth = 0.7;
/// While the graph is young, a long run soon leaves it. So a tour's mean run gains a step for so many of
/// data.
constexpr double steps_per_run_step = 1000;
constexpr double least_mean_run = 6;

/// Posterior draws for each query and batch; more where the strategies take much of it.
constexpr std::size_t draws = 3;
constexpr std::size_t learning_draws = 6;
/// Jeffreys's prior, on the outcomes that a row has shown.
constexpr double pseudocount = 0.5;
/// Strategies need not be exact.
constexpr double rough_precision = 1e-3;
/// A value this well known, as a share of its scale, gains little from more samples.
constexpr double settled_deviation = 1e-3;
/// A doubtful edge adds this many times its doubt to the weight of its row.
constexpr double doubt_weight = 4;
/// A run is cut off at this many times its expected length, plus a few steps.
constexpr double length_allowance = 4;
constexpr std::uint32_t spare_steps = 20;
/// After a surprise, these random steps show where it led.
constexpr std::uint32_t steps_when_lost = 5;

std::vector<double> draw_probabilities(const Hypothesis& hypothesis, Random& random) {
  std::vector<double> chance(hypothesis.edges.size(), 1);
  for (const Hypothesis::Row& row : hypothesis.rows) {
    if (row.edge_indices().size() < 2) continue;
    for (const std::size_t edge : row.edge_indices())
      chance[edge] = hypothesis.edges[edge].count + pseudocount;
    const std::span shares = std::span(chance).subspan(row.first_edge, row.edge_indices().size());
    draw_shares(shares, random, shares);
  }
  return chance;
}

Wants wanting_nothing(const Hypothesis& hypothesis, int power) {
  Wants wants{.weight = std::vector<double>(hypothesis.rows.size()), .power = power};
  for (const Hypothesis::Row& row : hypothesis.rows)
    wants.have.push_back(row.total + row.refusals + pseudocount);
  return wants;
}

/// Each row wants an equal share of the budget, so that a row that costs more to reach gets fewer samples.
Wants wanting_everything(const Hypothesis& hypothesis) {
  Wants wants = wanting_nothing(hypothesis, 1);
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    wants.weight[row] = 1;
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(hypothesis.rows[row])) {
      wants.weight[row] += doubt_weight * edge.doubt;
    }
  }
  return wants;
}

/// One batch in the making.
class Batch {
 public:
  Batch(Learner& learner, const BatchSize& size, Random& random)
      : hypothesis_(learner.hypothesis()),
        runs_(learner.runs()),
        alphabet_(learner.alphabet()),
        size_(size),
        random_(random),
        interest_(hypothesis_.edges.size(), 1) {}

  /// Returns the share of the batch that it took.
  double aim_at(const Questions& questions) {
    std::vector<std::vector<double>> drawn(size_.spent ? learning_draws : draws);
    for (std::vector<double>& chances : drawn) chances = draw_probabilities(hypothesis_, random_);
    Wants wants = wanting_nothing(hypothesis_, 2);
    const double share =
        size_.spent ? std::lerp(first_strategy_share, last_strategy_share, *size_.spent) : strategy_share;
    double taken = 0;
    for (const auto& query : questions.queries) {
      taken += aim_at(objective_on(hypothesis_, alphabet_, *query), drawn, share / questions.queries.size(),
                      wants);
    }
    unseen_share_ = std::max(share - taken, 0.0);
    if (std::ranges::max(wants.weight) == 0) return taken;
    add_tour(std::move(wants), variance_share);
    return taken + variance_share;
  }

  /// Returns the share of the batch that it took.
  double replay(Replays& replays) {
    const OutputId death = alphabet_.outputs.find(died_reply);
    for (std::size_t edge = 0; edge < interest_.size(); ++edge) {
      if (hypothesis_.edges[edge].output == death) interest_[edge] = 0;
    }
    double steps = 0;
    for (const auto& inputs :
         replays.plan(hypothesis_, runs_, interest_, most_replay_share * size_.steps, random_)) {
      Strategy::Memory script;
      for (const InputId input : inputs) script.rules.emplace_back(script.rules.size(), std::vector{input});
      add_blind(std::move(script), inputs.size());
      steps += inputs.size() + 1;
    }
    return steps / std::max<double>(size_.steps, 1);
  }

  /// Random runs on a few of the inputs each (swarm testing), which get far where another input undoes the
  /// progress. Returns the share of the batch that it took.
  double swarm() {
    const double share = random_share + swarm_share_of_unseen * unseen_share_;
    for (double steps = share * size_.steps; steps > 0;) {
      const std::uint32_t length = random_run_length(random_);
      if (!random_.chance(steps / (length + 1))) break;
      std::vector<InputId> inputs;
      do inputs.emplace_back(random_.below(hypothesis_.input_count));
      while (random_.chance(swarm_growth));
      add_blind({.rules = {{.inputs = std::move(inputs)}}}, length);
      steps -= length + 1;
    }
    return share;
  }

  void explore(double share) { add_tour(wanting_everything(hypothesis_), share); }

  /// In random order, so that a batch that the budget cuts short keeps its mix.
  std::vector<Experiment> finish(std::vector<Experiment> more) && {
    std::ranges::move(more, std::back_inserter(experiments_));
    std::ranges::shuffle(experiments_, random_);
    return std::move(experiments_);
  }

 private:
  double aim_at(Objective objective, std::span<const std::vector<double>> drawn, double share, Wants& wants) {
    mark_goals(objective);
    double taken = 0;
    double variance = 0;
    double scale = 1;
    std::vector<double> by_row(wants.weight.size());
    for (const std::vector<double>& chances : drawn) {
      set_edge_probabilities(objective, chances);
      const Solution solution = solve(objective, rough_precision);
      const Influence found = influence(hypothesis_, objective, solution);
      // The goal has not been seen, or the reset decides it.
      if (found.steps == 1) continue;
      add(strategy_of(hypothesis_, alphabet_, objective, solution), found.steps, share / drawn.size());
      taken += share / drawn.size();
      variance += total_variance(hypothesis_, found) / drawn.size();
      scale = std::max(scale, property_value(objective, solution).lower);
      for (std::size_t row = 0; row < by_row.size(); ++row) by_row[row] += found.variance[row];
    }
    // This weight makes the tour lower the sum of the queries' relative standard deviations.
    const double weight = 1 / (scale * (std::sqrt(variance) + settled_deviation * scale));
    for (std::size_t row = 0; row < by_row.size(); ++row) wants.weight[row] += weight * by_row[row];
    return taken;
  }

  void mark_goals(const Objective& objective) {
    for (std::size_t transition = 0; transition < objective.mdp.transition_count(); ++transition) {
      const std::uint32_t edge = objective.model_transition[transition];
      const StateId to = objective.mdp.target[transition];
      if (edge == Objective::no_transition || !objective.settled[to]) continue;
      if ((objective.payoff[to] > 0) == (objective.direction == Direction::maximum))
        interest_[edge] = goal_interest;
    }
  }

  /// A run that does not heed the outputs.
  void add_blind(Strategy::Memory memory, std::uint32_t steps) {
    Strategy strategy{.memories = {std::move(memory)}, .otherwise = MemoryId(0)};
    strategy.alphabet.inputs = alphabet_.inputs;
    experiments_.push_back(
        {.strategy = std::make_shared<const Strategy>(std::move(strategy)), .max_steps = steps});
  }

  void add_tour(Wants wants, double share) {
    if (size_.spent)
      wants.mean_run = std::min(wants.mean_run, least_mean_run + runs_.step_count() / steps_per_run_step);
    const Tour tour = plan_tour(hypothesis_, wants, share * size_.steps);
    add(strategy_of(hypothesis_, alphabet_, tour, random_), tour.run_steps, share);
  }

  void add(Strategy strategy, double run_steps, double share) {
    const std::uint32_t most_steps = std::min<std::uint32_t>(length_allowance * run_steps + spare_steps,
                                                             size_.run_length.value_or(UINT32_MAX));
    const double runs =
        share * std::max<double>(size_.steps / std::min(run_steps, most_steps + 1.0), size_.least_runs);
    experiments_.insert(experiments_.end(), static_cast<std::size_t>(runs + random_.uniform()),
                        {.strategy = std::make_shared<const Strategy>(std::move(strategy)),
                         .max_steps = most_steps,
                         .steps_when_lost = steps_when_lost});
  }

  const Hypothesis& hypothesis_;
  const RunStore& runs_;
  const Alphabet& alphabet_;
  const BatchSize& size_;
  Random& random_;
  std::vector<double> interest_;  ///< By edge: in a replay.
  double unseen_share_ = 0;       ///< What the strategies left for want of a goal.
  std::vector<Experiment> experiments_;
};

class AutoDesign final : public Design {
 public:
  explicit AutoDesign(Questions questions) : questions_(std::move(questions)) {}

  std::vector<Experiment> plan(Learner& learner, const BatchSize& size, Random& random) override {
    if (learner.hypothesis().rows.empty()) return random_->plan(learner, size, random);
    Batch batch(learner, size, random);
    const double aimed = questions_.queries.empty() ? 0 : batch.aim_at(questions_);
    if (size.spent) {
      const double replayed = batch.replay(replays_);
      const double untried = std::ranges::count_if(learner.hypothesis().rows, &Hypothesis::Row::is_untried);
      const double needed = std::clamp(untried * steps_per_untried_row / (size.steps + 1),
                                       least_exploring_share, most_untried_share);
      batch.explore(std::max(1 - aimed - replayed - batch.swarm(), needed));
      std::vector<Experiment> experiments = std::move(batch).finish({});
      // The numbers of runs are rounded at random, and an empty batch would end the campaign.
      return experiments.empty() ? random_->plan(learner, size, random) : experiments;
    }
    batch.explore(1 - random_share - aimed);
    const BatchSize rest{static_cast<std::size_t>(random_share * size.steps), 1, size.run_length};
    return std::move(batch).finish(random_->plan(learner, rest, random));
  }

 private:
  Questions questions_;
  Replays replays_;
  std::unique_ptr<Design> random_ = random_design();
};

}  // namespace

std::unique_ptr<Design> auto_design(Questions questions) {
  return std::make_unique<AutoDesign>(std::move(questions));
}

}  // namespace assay
