#include "assay/learn/alergia/compatibility.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

Compatibility::Compatibility(const PrefixTree& tree, double epsilon)
    : tree_(tree), scale_(std::sqrt(std::log(2 / epsilon) / 2)), largest_row_(tree.size()) {
  for (std::size_t node = tree.size(); node-- > 0;) {
    std::uint32_t& largest = largest_row_[node];
    const NodeId first = tree[NodeId(node)].first_child;
    for (auto row = tree.row_from(first); row.total > 0; row = tree.row_from(row.last)) {
      largest = std::max(largest, row.total);
    }
    for (NodeId child = first; child.exists(); child = tree[child].next_sibling) {
      largest = std::max(largest, largest_row_[child]);
    }
  }
}

bool Compatibility::holds(NodeId first, NodeId second) {
  pairs_.assign(1, {first, second});
  // Breadth first, since the rows with the most data are the likeliest to fail.
  for (std::size_t next = 0; next < pairs_.size(); ++next) {
    if (!nodes_agree(pairs_[next].first, pairs_[next].second)) return false;
  }
  return true;
}

double Compatibility::tolerance(std::uint32_t first_total, std::uint32_t second_total) const {
  return scale_ * (1 / std::sqrt(first_total) + 1 / std::sqrt(second_total));
}

bool Compatibility::nodes_agree(NodeId first, NodeId second) {
  // Most of a tree is too thin for any test to fail.
  if (largest_row_[first] == 0 || largest_row_[second] == 0) return true;
  if (tolerance(largest_row_[first], largest_row_[second]) >= 1) return true;

  PrefixTree::Row left = tree_.row_from(tree_[first].first_child);
  PrefixTree::Row right = tree_.row_from(tree_[second].first_child);
  while (left.total > 0 && right.total > 0) {
    const auto order = tree_[left.first].step.input <=> tree_[right.first].step.input;
    if (order == 0 && !rows_agree(left, right)) return false;
    if (order <= 0) left = tree_.row_from(left.last);
    if (order >= 0) right = tree_.row_from(right.last);
  }
  return true;
}

bool Compatibility::rows_agree(PrefixTree::Row first, PrefixTree::Row second) {
  const double most = tolerance(first.total, second.total);
  const auto next_output = [&](const PrefixTree::Row& row) {
    return row.first == row.last ? OutputId() : tree_[row.first].step.output;
  };
  const auto take_frequency = [&](PrefixTree::Row& row, OutputId output) {
    if (next_output(row) != output) return 0.0;
    const PrefixTree::Node& node = tree_[row.first];
    row.first = node.next_sibling;
    return static_cast<double>(node.count) / row.total;
  };
  while (first.first != first.last || second.first != second.last) {
    const OutputId output = std::min(next_output(first), next_output(second));
    if (next_output(first) == next_output(second)) pairs_.emplace_back(first.first, second.first);
    if (std::abs(take_frequency(first, output) - take_frequency(second, output)) > most) return false;
  }
  return true;
}

}  // namespace assay
