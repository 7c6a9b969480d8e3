#include "assay/learn/design/transition_tests.hpp"

#include <algorithm>
#include <numeric>

#include "assay/learn/design/separation.hpp"

namespace assay {
namespace {

/// An edge that was taken so often needs a test half as much as a new one.
constexpr double half_known_count = 50;
/// The tests take all their share once the rows of a state on the way have this need in all, on average.
constexpr double full_need = 0.5;
/// How often a walk would branch off in one run of the strategies, and its greatest odds of that at a step.
constexpr double branches_per_run = 2;
constexpr double most_branching = 0.5;
/// A test picks among the inputs that separate nearly as well as the best, while that is worth a step.
constexpr double nearly_best = 0.85;
constexpr double least_separation = 0.05;
/// The chance that it ends at any step, as it may go round in a cycle, and about how long it then is.
constexpr double test_stop = 0.08;
constexpr double usual_test_steps = 4;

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
  double run_steps() const { return 1 + 1 / (branching_ + reset_share_) + usual_test_steps; }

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
      memory.rules[0].inputs.push_back(input);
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

}  // namespace

void test_transitions(BatchPlan& plan, std::span<const double> frequencies, double share, double horizon) {
  if (share == 0) return;
  const TransitionTester tester(plan.hypothesis, frequencies);
  const double taken = share * std::min(tester.mean_need() / full_need, 1.0);
  if (taken > 0) plan.add(tester.strategy(plan.alphabet, plan.random), tester.run_steps(), taken, horizon);
}

}  // namespace assay
