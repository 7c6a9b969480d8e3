#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "assay/learn/evidence/futures.hpp"

namespace assay::evidence {

/// Sums of log Bayes factors over the rows that a merge would pool.
struct Fit {
  double support = 0;   ///< Of the positive ones.
  double conflict = 0;  ///< Of the negative ones.
};

/// Holds the future of an open edge against the future of a state.
class Comparison {
 public:
  Comparison(Folding& folding, Futures& futures) : folding_(folding), futures_(futures) {}

  /// Nothing if some row vetoes the merge. `patience` is evidence that a veto needs beyond the usual.
  std::optional<Fit> operator()(NodeId future, StateId state, double patience);

 private:
  /// A node of the tested tree, and what it falls on: a state, or else a node of an open edge's tree.
  struct Pair {
    NodeId node;
    StateId state;
    NodeId other;
    std::uint32_t depth = 0;
  };
  /// Many nodes can fall on one row, and their counts add up.
  struct RowTally {
    std::uint64_t stamp = 0;
    Overlap overlap;
    OutputId novel;
    std::uint32_t depth = 0;
    double log_factor = 0;
  };
  struct EdgeTally {
    std::uint64_t stamp = 0;
    std::uint32_t count = 0;
  };

  bool against_row(const Pair& pair, Indices<NodeId> outcomes);
  bool against_tree(const Pair& pair, Indices<NodeId> outcomes);
  void tally_outcome(RowTally& tally, EdgeId edge, NodeId outcome);
  bool is_worth_following(NodeId node, std::uint32_t depth) const;
  bool accept(double old_factor, double log_factor, std::uint32_t depth);

  Folding& folding_;
  Futures& futures_;
  std::vector<Pair> pairs_;
  std::vector<RowTally> rows_;
  std::vector<EdgeTally> edges_;
  std::uint64_t stamp_ = 0;

  double patience_ = 0;
  Fit fit_;
};

}  // namespace assay::evidence
