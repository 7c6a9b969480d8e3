#include "assay/learn/alergia/alergia.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/learn/alergia/compatibility.hpp"

namespace assay {
namespace {

/// The histories by length, then by their symbols' names, so that the order of the runs does not matter.
std::vector<NodeId> shortlex_order(const PrefixTree& tree, const Alphabet& alphabet) {
  const auto names = [&](NodeId node) {
    const auto [input, output] = tree[node].step;
    return std::pair<std::string_view, std::string_view>(
        input.exists() ? std::string_view(alphabet.inputs[input]) : "", alphabet.outputs[output]);
  };
  std::vector<NodeId> order{PrefixTree::root};
  order.reserve(tree.size());
  for (std::size_t next = 0; next < order.size(); ++next) {
    const std::size_t before = order.size();
    for (NodeId child = tree[order[next]].first_child; child.exists(); child = tree[child].next_sibling) {
      order.push_back(child);
    }
    std::ranges::sort(order.begin() + before, order.end(), {}, names);
  }
  return order;
}

/// One pass of red-blue merging. Red nodes are states; blue ones are their children that await a decision.
/// Tests read the tree as the runs made it, and merges fold a copy.
class RedBlue {
 public:
  RedBlue(const PrefixTree& tree, const Alphabet& alphabet, double epsilon)
      : folded_(tree),
        compatibility_(tree, epsilon),
        order_(shortlex_order(tree, alphabet)),
        rank_(tree.size()),
        state_(tree.size()),
        reds_by_output_(alphabet.outputs.size()) {
    for (std::size_t rank = 0; rank < order_.size(); ++rank) rank_[order_[rank]] = rank;
    make_children_blue(PrefixTree::root);
    while (!blue_.empty()) {
      const NodeId blue = order_[blue_.top()];
      blue_.pop();
      decide(blue);
    }
  }

  Hypothesis hypothesis(std::size_t input_count) const {
    Hypothesis hypothesis{.input_count = input_count, .state_count = reds_.size()};
    for (NodeId child = folded_[PrefixTree::root].first_child; child.exists();
         child = folded_[child].next_sibling) {
      hypothesis.starts.push_back(edge(child));
    }
    for (const NodeId red : reds_) {
      NodeId child = folded_[red].first_child;
      for (const InputId input : hypothesis.inputs()) add_row(hypothesis, input, child);
    }
    return hypothesis;
  }

 private:
  auto by_rank() const {
    return [this](NodeId node) { return rank_[node]; };
  }

  void make_blue(NodeId node) {
    if (folded_[node].step.output != disabled_output) blue_.push(rank_[node]);
  }

  void make_children_blue(NodeId node) {
    for (NodeId child = folded_[node].first_child; child.exists(); child = folded_[child].next_sibling) {
      make_blue(child);
    }
  }

  void decide(NodeId blue) {
    std::vector<NodeId>& alike = reds_by_output_[folded_[blue].step.output];
    const auto red =
        std::ranges::find_if(alike, [&](NodeId other) { return compatibility_.holds(other, blue); });
    if (red != alike.end()) return merge(*red, blue);
    alike.insert(std::ranges::upper_bound(alike, rank_[blue], {}, by_rank()), blue);
    state_[blue] = StateId(reds_.size());
    reds_.push_back(blue);
    make_children_blue(blue);
  }

  /// Breadth first: where several histories land on a step that is new, the shortest stands for them.
  void merge(NodeId red, NodeId blue) {
    state_[blue] = state_[red];
    std::queue<std::pair<NodeId, NodeId>> folds;
    folds.emplace(red, blue);
    std::vector<NodeId> children;
    for (; !folds.empty(); folds.pop()) {
      const auto [into, from] = folds.front();
      children.clear();
      for (NodeId child = folded_[from].first_child; child.exists(); child = folded_[child].next_sibling) {
        children.push_back(child);
      }
      std::ranges::sort(children, {}, by_rank());
      for (const NodeId child : children) {
        if (const NodeId kept = folded_.graft(into, child); kept != child) {
          folds.emplace(state_[kept].exists() ? reds_[state_[kept]] : kept, child);
        } else if (state_[into].exists()) {
          make_blue(child);
        }
      }
    }
  }

  /// Takes the children for `input` off the list that starts at `child`.
  void add_row(Hypothesis& hypothesis, InputId input, NodeId& child) const {
    std::vector<Hypothesis::Edge> outcomes;
    std::uint64_t refusals = 0;
    for (; child.exists() && folded_[child].step.input == input; child = folded_[child].next_sibling) {
      if (folded_[child].step.output == disabled_output) {
        refusals = folded_[child].count;
      } else {
        outcomes.push_back(edge(child));
      }
    }
    hypothesis.add_row(outcomes, refusals);
  }

  Hypothesis::Edge edge(NodeId node) const {
    return {folded_[node].step.output, state_[node], folded_[node].count};
  }

  PrefixTree folded_;
  Compatibility compatibility_;
  std::vector<NodeId> order_;
  std::vector<std::uint32_t> rank_;  ///< By node: its place in `order_`.
  std::vector<StateId> state_;       ///< By node, once it is red or merged into a red one.
  std::vector<NodeId> reds_;         ///< By state.
  std::vector<std::vector<NodeId>> reds_by_output_;
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> blue_;  ///< Ranks.
};

class HoeffdingMerger final : public Merger {
 public:
  explicit HoeffdingMerger(double epsilon) : epsilon_(epsilon) {}

  Hypothesis merge(const RunStore& runs, const Alphabet& alphabet) override {
    for (; runs_added_ < runs.run_count(); ++runs_added_) tree_.add(runs[runs_added_]);
    return RedBlue(tree_, alphabet, epsilon_).hypothesis(alphabet.inputs.size());
  }

 private:
  double epsilon_;
  PrefixTree tree_;
  std::size_t runs_added_ = 0;
};

}  // namespace

std::unique_ptr<Merger> hoeffding_merger(double epsilon) {
  if (!(epsilon > 0 && epsilon <= 2))
    throw InputError("[[--epsilon]] must be above 0 and at most 2, such as 0.05");
  return std::make_unique<HoeffdingMerger>(epsilon);
}

}  // namespace assay
