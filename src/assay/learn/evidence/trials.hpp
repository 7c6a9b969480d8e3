#pragma once

#include <cstdint>
#include <span>

#include "assay/learn/evidence/resolver.hpp"

namespace assay::evidence {

/// The moves of the search. Each opens or redirects some edges, lets red-blue merging settle what follows
/// them, and is kept only if the score rose. Each returns whether it was kept.
class Trials {
 public:
  struct Placement {
    bool has_moved = false;
    double doubt = 0;  ///< Of the target that the edge has now.
  };

  explicit Trials(Folding& folding) : folding_(folding), resolver_(folding) {}

  /// Settles the edges that new runs have opened, and lets trials do so much more work.
  void take_in(std::uint64_t work);
  bool has_time() const { return folding_.work() < work_limit_; }

  /// From now on, a move that leaves a row untried must gain much more.
  void wind_up() { is_winding_up_ = true; }

  /// Moves edges that share a target to the state that suits them next best, or else to a new one. Busy edges
  /// get a copy of their target, if that is a gain.
  bool split(std::span<const EdgeId> edges);
  /// Moves an edge to its best alternative target.
  Placement replace(EdgeId edge);
  /// Moves all the edges into a state to the state most like it.
  bool merge(StateId state, std::span<const EdgeId> entrances);
  /// Moves each edge into a state to whichever other state suits that edge best.
  bool dissolve(StateId state, std::span<const EdgeId> entrances);

 private:
  bool split_by_copying(std::span<const EdgeId> edges);
  bool split_by_opening(std::span<const EdgeId> edges);
  bool move_open(std::span<const EdgeId> edges, StateId to);
  double finish(double patience);
  void abandon();

  Folding& folding_;
  Resolver resolver_;
  std::uint64_t work_limit_ = 0;
  bool is_winding_up_ = false;
};

}  // namespace assay::evidence
