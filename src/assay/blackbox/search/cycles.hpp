#pragma once

#include <vector>

#include "assay/blackbox/search/routes.hpp"

// Buckets, pools, caches and lockouts show only under monotony.

namespace assay::blackbox {

/// Some inputs to be sent over and over from a state.
struct Cycle {
  StateId from;
  std::vector<InputId> word;
  std::uint32_t steps = 0;
  /// How many other inputs follow it. What a cycle has filled or worn out may show only in their replies.
  std::uint32_t probes = 0;
  /// One probe may undo what another would show, so a second run sends them in the opposite order.
  bool is_second = false;
  /// Whether the word's inputs come in random order (Groce et al., 2012).
  bool is_swarm = false;
};

struct CycleCoverage {
  /// Those most likely to show a fault come first.
  std::vector<Cycle> missing;
  /// For how many steps after a reset each input, and each pair, was repeated. One that ends its runs sooner
  /// does not count.
  std::uint32_t input_steps = 0;
  std::uint32_t pair_steps = 0;

  double missing_steps() const;
};

/// What is to be repeated: each input and each pair, from the reset and from wherever else it leads round;
/// the likeliest longer ways round the model; all inputs at random, and all but each one; and an input for as
/// long as a streak of one of its outputs can be expected to grow. Of the random ones, `swarms` were made.
CycleCoverage cover_cycles(const ProductMdp& product, const Routes& routes, const Paths& paths,
                           RunLimit limit, std::size_t swarms);

}  // namespace assay::blackbox
