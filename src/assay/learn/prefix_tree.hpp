#pragma once

#include <cstdint>
#include <vector>

#include "assay/model/run_store.hpp"

namespace assay {

using NodeId = Id<struct NodeTag>;

/// The frequency prefix tree of runs: a node for each history, with how often it was seen.
/// A refusal changes no state, so it is a leaf, and its run goes on from the same node.
class PrefixTree {
 public:
  struct Node {
    Step step;  ///< The history's last. A reset has no input.
    std::uint32_t count = 0;
    NodeId first_child;  ///< Children are in order of their steps.
    NodeId next_sibling;
  };

  /// What one input did after one history: the siblings from `first` up to `last`.
  struct Row {
    NodeId first;
    NodeId last;
    std::uint32_t total = 0;
  };

  /// The empty history. Its children are the resets.
  static constexpr NodeId root{0};

  /// Returns the histories that the run went through, from its reset on.
  std::vector<NodeId> add(RunView run);

  /// A node's id is greater than its parent's.
  std::size_t size() const { return nodes_.size(); }
  const Node& operator[](NodeId node) const { return nodes_[node]; }

  /// The row that begins with the child `first`. Past the last child it is empty.
  Row row_from(NodeId first) const;

  /// Moves `child`, with all below it, to `parent`, unless that has a child for the same step: then that
  /// one gains its count. Returns the child that stands for the step. Ids no longer follow parents after
  /// this.
  NodeId graft(NodeId parent, NodeId child);

 private:
  /// The link at which `parent`'s child for `step` is, or belongs.
  NodeId& link_for(NodeId parent, Step step);
  NodeId count(NodeId parent, Step step);

  std::vector<Node> nodes_{Node{}};
};

}  // namespace assay
