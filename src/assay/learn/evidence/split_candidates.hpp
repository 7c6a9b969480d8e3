#pragma once

#include <span>
#include <vector>

#include "assay/learn/evidence/folding.hpp"

namespace assay::evidence {

/// Some of the edges into a state, after which runs behave unlike those that came by the others.
struct SplitCandidate {
  std::vector<EdgeId> edges;
  /// In nats: how much better the two sides foretell the next step than the state does, each edge's own runs
  /// left out.
  double gain = 0;
};

/// The less busy side of the best division of `entrances`, which share a target. A state that stands for
/// several may have so many entrances that none of them alone shows it.
SplitCandidate find_split(Folding& folding, std::span<const EdgeId> entrances);

}  // namespace assay::evidence
