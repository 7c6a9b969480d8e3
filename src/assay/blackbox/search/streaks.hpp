#pragma once

#include <vector>

#include "assay/blackbox/search/routes.hpp"

namespace assay::blackbox {

/// The most times in a row that an input gave one of its less likely outputs, and left the state as it was.
struct Streak {
  StateId state;  ///< The easiest to reach.
  InputId input;
  double chance = 0;
  /// Whether the other outputs mostly lead elsewhere, so that each attempt takes a run.
  bool is_left = false;
  std::uint32_t longest = 0;
  double broken = 0;  ///< How often the input then gave another output.
};

/// Those that a little patience would prolong, as far as the runs tell. A circuit breaker shows only then.
std::vector<Streak> open_streaks(const ProductMdp& product, const Routes& routes, const Paths& paths);

}  // namespace assay::blackbox
