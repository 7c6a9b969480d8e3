#include "assay/learn/design/transition_tests.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "assay/learn/design/separation.hpp"

namespace assay {
namespace {

/// An edge that was taken so often needs a test half as much as a new one.
constexpr double half_known_count = 150;
/// The tests take all their share once the rows of a state on the way have this need in all, on average.
constexpr double full_need = 0.5;
/// How often a walk would branch off in one run of the strategies, and its greatest odds of that at a step.
constexpr double branches_per_run = 2.5;
constexpr double most_branching = 0.5;
/// A test picks among the inputs that separate nearly as well as the best, while that is worth a step.
constexpr double nearly_best = 0.85;
constexpr double least_separation = 0.05;
/// The chance that it ends at any step, as it may go round in a cycle.
constexpr double test_stop = 0.02;
/// No run is longer than so many of the strategies'.
constexpr double longest_tested_run = 2;

/// A strategy with two memories for each state: one while it walks, and one while it tests.
class TransitionTester {
 public:
  TransitionTester(const Hypothesis& hypothesis, std::span<const double> frequencies)
      : hypothesis_(hypothesis),
        frequencies_(frequencies),
        separation_(separation_of(hypothesis)),
        visits_(hypothesis.state_count),
        need_(hypothesis.rows.size()),
        reset_share_(1 - std::reduce(frequencies.begin(), frequencies.end())),
        branching_(std::min(branches_per_run * reset_share_, most_branching)) {
    for (std::size_t row = 0; row < need_.size(); ++row)
      visits_[hypothesis.state_of(row)] += frequencies[row];
    for (std::size_t row = 0; row < need_.size(); ++row) {
      for (const Hypothesis::Edge& edge : hypothesis.edges_of(hypothesis.rows[row])) {
        need_[row] += separation_.by_state[edge.to] * edge.count / hypothesis.rows[row].total /
                      (1 + edge.count / half_known_count);
      }
      mean_need_ += need_[row] * visits_[hypothesis.state_of(row)] / (1 - reset_share_);
    }
  }

  double mean_need() const { return mean_need_; }
  double longest_run() const { return longest_tested_run / reset_share_; }

  Strategy strategy(const Alphabet& alphabet, Random& random) const {
    Strategy strategy{.alphabet = alphabet, .start = std::vector<MemoryId>(alphabet.outputs.size())};
    for (const Hypothesis::Edge& start : hypothesis_.starts)
      strategy.start[start.output] = MemoryId(start.to);
    for (const StateId state : hypothesis_.states()) strategy.memories.push_back(walking(state, random));
    for (const StateId state : hypothesis_.states()) strategy.memories.push_back(testing(state));
    strategy.memories.emplace_back();
    return strategy;
  }

 private:
  MemoryId test_of(StateId state) const { return MemoryId(hypothesis_.state_count + state); }
  MemoryId end() const { return MemoryId(2 * hypothesis_.state_count); }

  Strategy::Memory walking(StateId state, Random& random) const {
    if (visits_[state] == 0) return {};
    Strategy::Memory memory{.rules = {{}}};
    for (const InputId input : hypothesis_.inputs()) {
      const std::size_t row = hypothesis_.row_index(state, input);
      const double branch = branching_ * need_[row] / mean_need_;
      const double weight = frequencies_[row] / visits_[state] + branch;
      if (weight <= 0) continue;
      memory.rules[0].inputs.push_back(input);
      memory.rules[0].weights.push_back(weight);
      // A strategy cannot tell why it sent an input, so this is settled for all its runs.
      const bool is_tested = random.chance(branch / weight);
      for (const Hypothesis::Edge& edge : hypothesis_.edges_of(hypothesis_.rows[row]))
        memory.edges.push_back({{input, edge.output}, is_tested ? test_of(edge.to) : MemoryId(edge.to)});
    }
    return memory;
  }

  Strategy::Memory testing(StateId state) const {
    Strategy::Memory memory{.rules = {{}}, .stop = test_stop};
    const double least = std::max(least_separation, nearly_best * separation_.by_state[state]);
    for (const InputId input : hypothesis_.inputs()) {
      if (separation_.by_row[hypothesis_.row_index(state, input)] < least) continue;
      // With weights, no other input is sent once these are refused.
      memory.rules[0].inputs.push_back(input);
      memory.rules[0].weights.push_back(1);
      const bool is_done = hypothesis_.is_certain_loop(state, input);
      for (const Hypothesis::Edge& edge : hypothesis_.edges_of(hypothesis_.row(state, input)))
        memory.edges.push_back({{input, edge.output}, is_done ? end() : test_of(edge.to)});
    }
    return memory;
  }

  const Hypothesis& hypothesis_;
  std::span<const double> frequencies_;
  Separation separation_;
  std::vector<double> visits_;  ///< By state: its share of the strategies' steps.
  std::vector<double> need_;    ///< By row: how much a test could still tell of its targets, from 0 to 1.
  double reset_share_;
  double branching_;
  double mean_need_ = 0;
};

/// The mean length of its runs on the hypothesis, with the reset.
double mean_steps(const Hypothesis& hypothesis, const Strategy& tester, double longest_run) {
  std::vector<double> now(tester.memories.size());
  double runs = 0;
  for (const Hypothesis::Edge& start : hypothesis.starts) {
    now[tester.after_reset(start.output)] += start.count;
    runs += start.count;
  }
  double steps = runs;
  for (std::uint32_t time = 0; time < longest_run; ++time) {
    const std::vector<double> arrived = std::exchange(now, std::vector<double>(now.size()));
    for (const MemoryId memory : Indices<MemoryId>{0, now.size()}) {
      const Strategy::Rule* rule = arrived[memory] > 0 ? tester.rule_at(memory, time) : nullptr;
      if (rule == nullptr) continue;
      const double total = rule->weights.empty() ? rule->inputs.size()
                                                 : std::reduce(rule->weights.begin(), rule->weights.end());
      for (const auto [input, weight] : std::views::zip(rule->inputs, rule->weights)) {
        const double sent = arrived[memory] * (1 - tester.memories[memory].stop) * weight / total;
        steps += sent;
        const Hypothesis::Row& row = hypothesis.row(StateId(memory % hypothesis.state_count), input);
        for (const Hypothesis::Edge& edge : hypothesis.edges_of(row))
          now[tester.after(memory, {input, edge.output})] += sent * edge.count / row.total;
      }
    }
  }
  return steps / runs;
}

}  // namespace

void test_transitions(BatchPlan& plan, std::span<const double> frequencies, double share, double horizon) {
  if (share == 0) return;
  const TransitionTester tester(plan.hypothesis, frequencies);
  const double taken = share * std::min(tester.mean_need() / full_need, 1.0);
  if (taken <= 0) return;
  Strategy strategy = tester.strategy(plan.alphabet, plan.random);
  const double longest_run = std::min(horizon, tester.longest_run());
  const double run_steps = mean_steps(plan.hypothesis, strategy, longest_run);
  plan.add(std::move(strategy), run_steps, taken, longest_run);
}

}  // namespace assay
