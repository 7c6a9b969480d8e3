#pragma once

#include <cstdint>
#include <vector>

#include "assay/learn/evidence/comparison.hpp"

namespace assay::evidence {

/// A possible target for an open edge.
struct Candidate {
  StateId state;     ///< Nothing for a new state.
  double score = 0;  ///< Roughly its log posterior probability, up to a constant.
};

/// Red-blue merging: the busiest open edge goes to the state that fits its future best, or to a new one.
class Resolver {
 public:
  explicit Resolver(Folding& folding) : folding_(folding), futures_(folding), compare_(folding, futures_) {}

  /// The targets that no row vetoes, the best first. A new state is always among them.
  std::vector<Candidate> rank(EdgeId edge, double patience);
  /// Attaches open edges until none is left. False if the folding's work passed the limit first.
  bool resolve(double patience, std::uint64_t work_limit = UINT64_MAX);
  /// Call when a trial ends.
  void forget() { futures_.clear(); }

 private:
  std::vector<Candidate> plausible_targets(EdgeId edge, NodeId future);

  Folding& folding_;
  Futures futures_;
  Comparison compare_;
  std::vector<std::uint64_t> listed_;  ///< By state: the last call that listed it.
  std::uint64_t calls_ = 0;
};

}  // namespace assay::evidence
