#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "assay/learn/prefix_tree.hpp"

namespace assay {

/// IOAlergia's test of whether two histories may end in the same state. `tree` must not change meanwhile.
class Compatibility {
 public:
  Compatibility(const PrefixTree& tree, double epsilon);

  /// Whether every row that both have tried passes the Hoeffding test, there and after every continuation
  /// that both have seen. A refusal counts as an output. The nodes' own outputs are not compared.
  bool holds(NodeId first, NodeId second);

 private:
  /// How far frequencies from samples of these sizes may differ.
  double tolerance(std::uint32_t first_total, std::uint32_t second_total) const;
  bool nodes_agree(NodeId first, NodeId second);
  bool rows_agree(PrefixTree::Row first, PrefixTree::Row second);

  const PrefixTree& tree_;
  double scale_;
  std::vector<std::uint32_t> largest_row_;  ///< By node: the greatest total at or below it.
  std::vector<std::pair<NodeId, NodeId>> pairs_;
};

}  // namespace assay
