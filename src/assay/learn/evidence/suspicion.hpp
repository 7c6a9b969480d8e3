#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "assay/learn/evidence/folding.hpp"

// Quick screens, which say where a trial is worth its cost.
namespace assay::evidence {

/// Finds edges that lead to the wrong state.
class MisfitTest {
 public:
  explicit MisfitTest(Folding& folding) : folding_(folding) {}

  /// The evidence, in nats, that the steps after `edges` differ from the other steps on the same rows.
  double operator()(std::span<const EdgeId> edges);

 private:
  /// A difference may show at once and be diluted later, or show only after a while.
  static constexpr std::array<std::uint32_t, 3> windows{1, 3, 12};
  using ByWindow = std::array<double, windows.size()>;

  /// The last two are listed. A run is not followed past a tested edge, or a reset's.
  enum class Kind : std::uint32_t { unmet, tested, passed, last };
  struct Tally {
    std::array<std::uint32_t, windows.size()> within{};  ///< By window.
    Kind kind = Kind::unmet;
  };

  void follow(std::uint32_t position);
  void list(EdgeId edge);
  ByWindow conflicts() const;
  double conflict_in(const Folding::Row& row, std::size_t window) const;

  Folding& folding_;
  std::vector<Tally> tallies_;  ///< By edge.
  std::vector<EdgeId> listed_;
};

/// About what the score would gain if the edges into `state` led to `other`.
double likeness(Folding& folding, StateId state, StateId other);

}  // namespace assay::evidence
