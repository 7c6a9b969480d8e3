#include <algorithm>
#include <cmath>
#include <ranges>

#include "assay/learn/design/aim.hpp"
#include "assay/learn/design/dwell_tests.hpp"
#include "assay/learn/design/hunches.hpp"
#include "assay/learn/design/race.hpp"
#include "assay/learn/design/replays.hpp"
#include "assay/learn/design/transition_tests.hpp"
#include "assay/system/play.hpp"

namespace assay {
namespace {

/// The share of a batch that is aimed at the queries grows from the first of these to the second, until this
/// much of the budget is spent: what is explored late can no longer be put to use.
constexpr double first_aimed_share = 0.3;
constexpr double last_aimed_share = 0.9;
constexpr double growing_time = 0.75;
/// Where the campaign has a search of its own: the aimed share, and that of random runs.
constexpr double tending_aimed_share = 0.55;
constexpr double random_share = 0.05;
constexpr std::size_t tending_draws = 3;
constexpr std::size_t learning_draws = 6;
constexpr double most_hunch_share = 0.4;
/// Of the aimed share.
constexpr double raced_share = 0.6;
/// Transition tests come on top of a batch, and can double it if the budget has so many steps for each row.
/// With far fewer, a value suffers more from noise than from a misplaced edge.
constexpr double ample_steps_per_row = 250;
/// Dwell tests add this share of that.
constexpr double dwell_share = 0.5;

/// Of what is not aimed.
constexpr double replay_share = 0.7;
constexpr double swarm_share = 0.1;
/// Of what aiming leaves, mostly for want of a goal.
constexpr double swarm_share_of_unaimed = 0.45;
/// Shares of the batch.
constexpr double least_replay_room = 0.2;
constexpr double least_exploring_share = 0.05;
constexpr double most_untried_share = 0.5;
constexpr double steps_per_untried_row = 8;
constexpr double untried_steps_per_level = 2;
/// An outcome that settles a query as its best strategy would like is worth this many replays of another.
constexpr double goal_interest = 5;
/// A run of a swarm picks its inputs with repeats: as often a few as several, up to so many for each input.
constexpr double most_picks_per_input = 4;

/// While the graph is young, a long run soon leaves it, and a reset is the one step that is sure of where it
/// leads. So a tour's runs start out short, and gain a step for so many of data.
constexpr double first_mean_run = 6;
constexpr double steps_per_mean_step = 400;
constexpr double first_longest_run = 3;
constexpr double steps_per_longest_step = 500;
/// A graph with fewer rows than this is tried out sooner, and grows up that much faster.
constexpr double usual_rows = 60;
/// The deeper the graph, the dearer a reset: at this depth, the longest run has twice its allowance for each
/// level, and a probe has a step more.
constexpr double dear_depth = 6;
constexpr std::size_t most_probe_steps = 6;
/// This share of the tours has no longest run, as progress may be slow or hidden.
constexpr double unlimited_share = 0.2;
/// Blind runs spend as many steps at each scale between these lengths, or up to a query's horizon.
constexpr double shortest_blind_run = 5;
constexpr double longest_blind_run = 80;
constexpr double usual_blind_run = 15;
constexpr double most_batches_per_run = 4;
/// What seems luck may follow from the past of a run, and then a tour would wait for it in vain.
constexpr Gait direct_gait{.stride = 3, .trusted_count = 15, .probed_count = 5, .probe_steps = 2};

double horizon_of(const Questions& questions) {
  double longest = 0;
  for (const auto& query : questions.queries)
    longest = query->steps_to_decide() ? std::max<double>(longest, *query->steps_to_decide()) : HUGE_VAL;
  return longest;
}

std::uint32_t blind_run_length(const Questions& questions, const BatchSize& size, Random& random) {
  const double shortest = shortest_blind_run + size.reset_cost;
  double longest = longest_blind_run + size.reset_cost;
  for (const auto& query : questions.queries)
    longest = std::max(
        longest, std::min<double>(query->steps_to_decide().value_or(0), most_batches_per_run * size.steps));
  const double length = 1 / std::lerp(1 / shortest, 1 / longest, random.uniform());
  return std::min<double>(length, size.run_length.value_or(UINT32_MAX));
}

/// The experiments of a campaign that spends all its budget on learning.
class LearningBatch {
 public:
  LearningBatch(Learner& learner, const Questions& questions, const BatchSize& size, Random& random)
      : hypothesis_(learner.final_hypothesis()),
        plan_(hypothesis_, learner, size, random),
        questions_(questions),
        depth_(std::ranges::max(depths_of(plan_.hypothesis))) {}

  std::vector<Experiment> plan(Replays& replays, double spent) && {
    const double hunched = follow_hunches(plan_, questions_, most_hunch_share);
    const double focused =
        (1 - hunched) * std::lerp(first_aimed_share, last_aimed_share, std::min(spent / growing_time, 1.0));
    const double raced = race_routines(plan_, questions_, raced_share * focused);
    const double wanted = focused - raced;
    const Aimed aimed =
        aim_at(plan_, questions_, wanted, {.draws = learning_draws, .doubts_graph = true, .gait = gait()});
    const double budget = (plan_.runs.step_count() + 1) / spent;
    const double tested = tested_share(budget) * aimed.share / wanted;
    test_transitions(plan_, aimed.frequencies, tested, horizon_of(questions_));
    test_dwells(plan_, aimed.frequencies, dwell_share * tested, budget, horizon_of(questions_));
    const double rest = 1 - hunched - raced - aimed.share;
    double left = rest - try_untried();
    left -= replay(replays, aimed.goals, std::max(replay_share * rest, least_replay_room));
    left -= swarm(swarm_share * rest + swarm_share_of_unaimed * (wanted - aimed.share));
    plan_.add_tour(wanting_novelty(plan_.hypothesis, plan_.alphabet.outputs.size()), gait(),
                   std::max(left, least_exploring_share));
    return std::move(plan_).finish();
  }

 private:
  Gait gait() {
    Gait gait = direct_gait;
    const double steps = plan_.runs.step_count() * std::max(1.0, usual_rows / plan_.hypothesis.rows.size());
    const double reset_cost = plan_.size.reset_cost;
    gait.mean_run = std::min(gait.mean_run, first_mean_run + steps / steps_per_mean_step) + reset_cost;
    gait.probe_steps =
        std::min(gait.probe_steps + static_cast<std::size_t>(depth_ / dear_depth), most_probe_steps);
    if (!plan_.random.chance(unlimited_share)) {
      gait.longest_run = first_longest_run + steps / steps_per_longest_step +
                         depth_ * (1 + depth_ / dear_depth) + reset_cost;
    }
    return gait;
  }

  double tested_share(double budget) const {
    return std::min(std::pow(budget / plan_.hypothesis.rows.size() / ample_steps_per_row, 3), 1.0);
  }

  /// Like the next two, it returns the share that it took.
  double try_untried() {
    const double untried = std::ranges::count_if(plan_.hypothesis.rows, &Hypothesis::Row::is_untried);
    if (untried == 0) return 0;
    const double each = steps_per_untried_row + untried_steps_per_level * depth_;
    const double share = std::min(untried * each / (plan_.size.steps + 1), most_untried_share);
    // Each of its runs is meant to meet a step that the hypothesis lacks, and a guess at where that led would
    // mostly send it astray.
    Gait short_lived = gait();
    short_lived.recovers = false;
    plan_.add_tour(wanting_untried(plan_.hypothesis), short_lived, share);
    return share;
  }

  double replay(Replays& replays, std::span<const std::uint32_t> goals, double share) {
    const Hypothesis& hypothesis = plan_.hypothesis;
    std::vector<double> interests(hypothesis.edges.size(), 1);
    for (const std::uint32_t edge : goals) interests[edge] = goal_interest;
    const OutputId death = plan_.alphabet.outputs.find(died_reply);
    for (const auto [edge, interest] : std::views::zip(hypothesis.edges, interests)) {
      if (edge.output == death) interest = 0;
    }
    return replays.add_to(plan_, interests, share);
  }

  /// Random runs on some of the inputs each (swarm testing), which get far where another input undoes the
  /// progress.
  double swarm(double share) {
    Random& random = plan_.random;
    for (double steps = share * plan_.size.steps; random.chance(steps / usual_blind_run);) {
      const std::uint32_t length = blind_run_length(questions_, plan_.size, random);
      const std::size_t input_count = plan_.hypothesis.input_count;
      std::vector<InputId> inputs(std::pow(most_picks_per_input * input_count, random.uniform()));
      for (InputId& input : inputs) input = InputId(random.below(input_count));
      Strategy blind{.memories = {{.rules = {{.inputs = std::move(inputs)}}}}, .otherwise = MemoryId(0)};
      blind.alphabet.inputs = plan_.alphabet.inputs;
      plan_.add_run(std::move(blind), length);
      steps -= length + 1;
    }
    return share;
  }

  Hypothesis hypothesis_;  ///< With the believed twins and dwells, as the value will rest on them.
  BatchPlan plan_;
  const Questions& questions_;
  double depth_;
};

class AutoDesign final : public Design {
 public:
  explicit AutoDesign(Questions questions) : questions_(std::move(questions)) {}

  std::vector<Experiment> plan(Learner& learner, const BatchSize& size, Random& random) override {
    if (!learner.hypothesis().rows.empty()) {
      std::vector<Experiment> batch =
          size.spent ? LearningBatch(learner, questions_, size, random).plan(replays_, *size.spent)
                     : tend(learner, size, random);
      // The numbers of runs are rounded at random, and an empty batch would end the campaign.
      if (!batch.empty()) return batch;
    }
    BatchSize blind = size;
    if (size.spent) blind.run_length = blind_run_length(questions_, size, random);
    return random_->plan(learner, blind, random);
  }

 private:
  std::vector<Experiment> tend(Learner& learner, const BatchSize& size, Random& random) {
    BatchPlan plan(learner.hypothesis(), learner, size, random);
    const Aimed aimed = aim_at(plan, questions_, tending_aimed_share, {.draws = tending_draws});
    plan.add_tour(wanting_everything(plan.hypothesis), {}, 1 - random_share - aimed.share);
    const BatchSize rest{static_cast<std::size_t>(random_share * size.steps), 1, size.run_length};
    return std::move(plan).finish(random_->plan(learner, rest, random));
  }

  Questions questions_;
  Replays replays_;
  std::unique_ptr<Design> random_ = random_design();
};

}  // namespace

std::unique_ptr<Design> auto_design(Questions questions) {
  return std::make_unique<AutoDesign>(std::move(questions));
}

}  // namespace assay
