#include "assay/learn/design/tree_gain.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "assay/learn/design/early_end.hpp"
#include "assay/learn/design/gains.hpp"

namespace assay {
namespace {

/// A run's strategy leaves out histories that it is less likely to meet than this, and picks at random
/// there. So the time to plan a run does not grow with the tree.
constexpr double least_reach = 1e-3;
/// Gains that differ by less than this share are equal but for rounding.
constexpr double tie = 1e-12;

/// Writes down the part of the tree that the best inputs lead through, as a strategy.
class Greedy {
 public:
  Greedy(const TreeGains& gains, const Alphabet& alphabet, const Absorbing& absorbing, std::uint32_t depth)
      : gains_(gains), tree_(gains.tree()), strategy_{.alphabet = alphabet} {
    strategy_.start.resize(alphabet.outputs.size());
    for (const auto [step, to] : edges(tree_.row_from(tree_[PrefixTree::root].first_child), 1, depth)) {
      strategy_.start[step.output] = to;
    }
    for (std::size_t memory = 0; memory < histories_.size(); ++memory) expand(MemoryId(memory));
    end_when_absorbed(strategy_, absorbing);
  }

  std::shared_ptr<const Strategy> strategy() && {
    return std::make_shared<const Strategy>(std::move(strategy_));
  }

 private:
  struct History {
    NodeId node;
    double reach = 0;
    std::uint32_t steps_left = 0;
  };

  MemoryId remember(History history) {
    histories_.push_back(history);
    strategy_.memories.emplace_back();
    return MemoryId(histories_.size() - 1);
  }

  /// A leaf needs no memory: all inputs tie there, and a lost strategy picks at random.
  std::vector<Strategy::Edge> edges(const PrefixTree::Row& row, double reach, std::uint32_t steps_left) {
    std::vector<Strategy::Edge> edges;
    for (NodeId child = row.first; child != row.last; child = tree_[child].next_sibling) {
      const double child_reach = reach * tree_[child].count / row.total;
      if (steps_left == 0 || child_reach < least_reach || !tree_[child].first_child.exists()) continue;
      edges.push_back({tree_[child].step, remember({child, child_reach, steps_left})});
    }
    return edges;
  }

  void expand(MemoryId memory) {
    const auto [node, reach, steps_left] = histories_[memory];
    Strategy::Memory content{.rules = {{.inputs = best_inputs(node)}}};
    const std::vector<InputId>& inputs = content.rules.front().inputs;
    for (auto row = tree_.row_from(tree_[node].first_child); row.total > 0; row = tree_.row_from(row.last)) {
      if (!std::ranges::binary_search(inputs, tree_[row.first].step.input)) continue;
      const std::vector<Strategy::Edge> more = edges(row, reach / inputs.size(), steps_left - 1);
      content.edges.insert(content.edges.end(), more.begin(), more.end());
    }
    strategy_.memories[memory] = std::move(content);
  }

  /// The best input that was never refused here, and all that are as good, so that a refusal leaves one.
  std::vector<InputId> best_inputs(NodeId node) const {
    const std::vector<double> gains = gains_.gains(node);
    std::vector<double> unrefused = gains;
    for (NodeId child = tree_[node].first_child; child.exists(); child = tree_[child].next_sibling) {
      if (tree_[child].step.output == disabled_output) unrefused[tree_[child].step.input] = 0;
    }
    const double least = std::ranges::max(unrefused) * (1 - tie);
    std::vector<InputId> inputs;
    for (const InputId input : strategy_.alphabet.inputs.ids()) {
      if (gains[input] >= least) inputs.push_back(input);
    }
    return inputs;
  }

  const TreeGains& gains_;
  const PrefixTree& tree_;
  Strategy strategy_;
  std::vector<History> histories_;  ///< By memory.
};

class TreeGainDesign final : public Design {
 public:
  explicit TreeGainDesign(Absorbing absorbing) : absorbing_(std::move(absorbing)) {}

  bool learns_from_each_run() const override { return true; }

  std::vector<Experiment> plan(Learner& learner, const BatchSize& size, Random& random) override {
    const std::uint32_t limit = size.run_length.value_or(UINT32_MAX);
    catch_up(learner.runs(), learner.alphabet(), limit);
    std::vector<Experiment> batch;
    for (std::size_t steps = 0; steps < size.steps || batch.size() < size.least_runs;) {
      const double length = 1 + std::log1p(-random.uniform()) / std::log(gains_->discount());
      batch.push_back({.max_steps = static_cast<std::uint32_t>(std::min<double>(length, limit))});
      steps += std::size_t{batch.back().max_steps} + 1;
    }
    const std::uint32_t depth = std::ranges::max_element(batch, {}, &Experiment::max_steps)->max_steps;
    const auto strategy = Greedy(*gains_, learner.alphabet(), absorbing_, depth).strategy();
    for (Experiment& experiment : batch) experiment.strategy = strategy;
    return batch;
  }

 private:
  void catch_up(const RunStore& runs, const Alphabet& alphabet, std::uint32_t limit) {
    absorbing_.update(alphabet);
    if (!gains_) gains_.emplace(alphabet, estimate_discount(runs, alphabet, absorbing_, limit), absorbing_);
    for (; runs_added_ < runs.run_count(); ++runs_added_) gains_->add(runs[runs_added_]);
  }

  Absorbing absorbing_;
  std::optional<TreeGains> gains_;
  std::size_t runs_added_ = 0;
};

}  // namespace

std::unique_ptr<Design> tree_gain_design(Absorbing absorbing) {
  return std::make_unique<TreeGainDesign>(std::move(absorbing));
}

}  // namespace assay
