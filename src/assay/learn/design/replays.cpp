#include "assay/learn/design/replays.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "assay/model/alphabet.hpp"

namespace assay {
namespace {

/// A run is read only as far as a replay has this chance to follow it, and for so many steps.
constexpr double least_replay_chance = 0.01;
constexpr std::size_t longest_replay = 200;
/// An input that seems to leave the state as it is gets up to this many tries.
constexpr std::size_t most_tries = 6;
/// Random steps then show where the outcome led.
constexpr std::size_t steps_after_replay = 4;
/// The steps of one batch that an outcome is worth if it is rare and was seen once.
constexpr double steps_per_outcome = 300;
/// Each untried input of the state that it leads to adds this share of that.
constexpr double untried_news = 0.3;
/// An outcome that its row often gives is left nearly no weight.
constexpr double rarity_power = 4;
/// Replays start with the credit of having recurred twice as often as so many expected times.
constexpr double prior_recurrences = 1;
/// The share of their steps that they keep when they do not pay.
constexpr double least_credit = 0.05;
/// What is kept of their record from one batch to the next.
constexpr double record_kept = 0.95;

/// One of the times that an edge was taken.
struct Occasion {
  std::size_t run = 0;
  std::size_t step = 0;
  double chance = 0;  ///< Of the outputs before it, given the inputs.
};

/// By edge, drawn in favour of those that are quick to repeat.
std::vector<Occasion> draw_occasions(const Hypothesis& hypothesis, const RunStore& runs, Random& random) {
  std::vector<Occasion> occasions(hypothesis.edges.size());
  std::vector<double> total_ease(occasions.size());
  for (std::size_t index = 0; index < runs.run_count(); ++index) {
    const RunView run = runs[index];
    const std::size_t length = std::min(run.steps.size(), longest_replay);
    StateId state = hypothesis.find_start(run.initial)->to;
    double chance = 1;
    for (std::size_t at = 0; at < length && chance > least_replay_chance; ++at) {
      if (run.steps[at].output == disabled_output) continue;
      const Hypothesis::Edge* edge = hypothesis.find_edge(state, run.steps[at]);
      if (edge == nullptr) break;
      const std::size_t id = edge - hypothesis.edges.data();
      const double ease = chance / static_cast<double>((at + 2) * (at + 2) * (at + 2));
      total_ease[id] += ease;
      if (random.chance(ease / total_ease[id])) occasions[id] = {index, at, chance};
      chance *= static_cast<double>(edge->count) / hypothesis.row(state, run.steps[at].input).total;
      state = edge->to;
    }
  }
  return occasions;
}

/// The steps of `run` before `end`, less some of their cycles. Replays that still work are then shorter, and
/// so the likelier to be replayed in turn.
std::vector<Step> shortened(const Hypothesis& hypothesis, RunView run, std::size_t end, Random& random) {
  std::vector<Step> steps;
  std::vector<StateId> states{hypothesis.find_start(run.initial)->to};
  for (const Step step : run.steps.first(end)) {
    if (step.output == disabled_output) continue;
    steps.push_back(step);
    states.push_back(hypothesis.find_edge(states.back(), step)->to);
  }
  const double skipping = std::pow(random.uniform(), 1.5);
  std::vector<Step> way;
  for (std::size_t at = 0; at < steps.size();) {
    const std::size_t again =
        std::ranges::find(states | std::views::drop(at + 1), states[at]) - states.begin();
    if (again < states.size() && random.chance(skipping)) {
      at = again;
    } else {
      way.push_back(steps[at++]);
    }
  }
  return way;
}

InputId little_tried(const Hypothesis& hypothesis, StateId state, Random& random) {
  InputId drawn;
  double total = 0;
  for (const InputId input : hypothesis.inputs()) {
    const Hypothesis::Row& row = hypothesis.row(state, input);
    const double weight =
        row.is_untried() ? static_cast<double>(hypothesis.input_count) : 1.0 / (row.total + row.refusals);
    total += weight;
    if (random.chance(weight / total)) drawn = input;
  }
  return drawn;
}

struct Script {
  Strategy strategy;
  double run_steps = 1;  ///< On average, with the reset.
};

/// Sends `inputs`, which begin with those of `way`. The run ends if it leaves the way, as most do where that
/// takes luck.
Script script_of(const Hypothesis& hypothesis, const Alphabet& alphabet, StateId state,
                 std::span<const Step> way, std::span<const InputId> inputs) {
  const MemoryId rest(way.size());
  const MemoryId end(way.size() + 1);
  Script script{{.alphabet = alphabet,
                 .memories = std::vector<Strategy::Memory>(end + 1),
                 .start = std::vector(alphabet.outputs.size(), MemoryId(0)),
                 .otherwise = rest}};
  double chance = 1;
  for (std::size_t at = 0; at < way.size(); ++at) {
    Strategy::Memory& memory = script.strategy.memories[at];
    memory.rules.emplace_back(0, std::vector{way[at].input});
    const Hypothesis::Row& row = hypothesis.row(state, way[at].input);
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(row))
      memory.edges.push_back(
          {{way[at].input, edge.output}, edge.output == way[at].output ? MemoryId(at + 1) : end});
    const Hypothesis::Edge& taken = *hypothesis.find_edge(state, way[at]);
    script.run_steps += chance;
    chance *= static_cast<double>(taken.count) / row.total;
    state = taken.to;
  }
  for (std::size_t at = way.size(); at < inputs.size(); ++at)
    script.strategy.memories[rest].rules.emplace_back(at, std::vector{inputs[at]});
  script.run_steps += chance * static_cast<double>(inputs.size() - way.size());
  return script;
}

}  // namespace

double Replays::add_to(BatchPlan& plan, std::span<const double> interest, double share) {
  const Hypothesis& hypothesis = plan.hypothesis;
  const RunStore& runs = plan.runs;
  Random& random = plan.random;
  judge(runs);
  const std::vector<Occasion> occasions = draw_occasions(hypothesis, runs, random);
  std::vector<double> untried(hypothesis.state_count);
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row)
    untried[hypothesis.state_of(row)] += hypothesis.rows[row].is_untried() ? 1 : 0;
  std::vector<double> cumulative;
  std::vector<std::size_t> row_of;
  double total = 0;
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    for (const std::size_t edge : hypothesis.rows[row].edge_indices()) {
      const double count = hypothesis.edges[edge].count;
      const double rarity = std::pow(1 - count / hypothesis.rows[row].total, rarity_power);
      const double news = 1 / count + untried_news * untried[hypothesis.edges[edge].to];
      cumulative.push_back(total += rarity * news * occasions[edge].chance * interest[edge]);
      row_of.push_back(row);
    }
  }
  if (total == 0) return 0;
  const double excess = (recurred_ - expected_ + prior_recurrences) / (expected_ + prior_recurrences);
  const double room =
      std::min(share * plan.size.steps, steps_per_outcome * total) * std::clamp(excess, least_credit, 1.0);

  double steps = 0;
  while (steps < room) {
    const std::size_t edge =
        std::ranges::upper_bound(cumulative, random.uniform() * total) - cumulative.begin();
    const Hypothesis::Row& row = hypothesis.rows[row_of[edge]];
    const RunView run = runs[occasions[edge].run];
    Quarry quarry{shortened(hypothesis, run, occasions[edge].step, random),
                  {hypothesis.input_of(row_of[edge]), hypothesis.edges[edge].output},
                  static_cast<double>(hypothesis.edges[edge].count) / row.total};
    const bool loops = std::ranges::max(hypothesis.edges_of(row), {}, &Hypothesis::Edge::count).to ==
                       hypothesis.state_of(row_of[edge]);
    auto inputs = quarry.way | std::views::transform(&Step::input) | std::ranges::to<std::vector>();
    inputs.insert(inputs.end(), loops ? 1 + random.below(most_tries) : 1, quarry.step.input);
    inputs.push_back(little_tried(hypothesis, hypothesis.edges[edge].to, random));
    for (std::size_t step = 1; step < steps_after_replay; ++step)
      inputs.emplace_back(random.below(hypothesis.input_count));
    Script script =
        script_of(hypothesis, plan.alphabet, hypothesis.find_start(run.initial)->to, quarry.way, inputs);
    if (!random.chance((room - steps) / script.run_steps)) break;
    steps += script.run_steps;
    plan.add_run(std::move(script.strategy), inputs.size());
    pending_.emplace(std::move(inputs), std::move(quarry));
  }
  return steps / std::max<double>(plan.size.steps, 1);
}

void Replays::judge(const RunStore& runs) {
  recurred_ *= record_kept;
  expected_ *= record_kept;
  for (; runs_judged_ < runs.run_count(); ++runs_judged_) {
    const std::span<const Step> steps = runs[runs_judged_].steps;
    const auto played =
        pending_.extract(steps | std::views::transform(&Step::input) | std::ranges::to<std::vector>());
    if (!played) continue;
    const Quarry& quarry = played.mapped();
    if (!std::ranges::equal(steps.first(quarry.way.size()), quarry.way)) continue;
    expected_ += quarry.chance;
    recurred_ += steps[quarry.way.size()] == quarry.step ? 1 : 0;
  }
}

}  // namespace assay
