#pragma once

#include <map>
#include <string>
#include <vector>

#include "assay/blackbox/search/routes.hpp"

// Buckets, pools, caches and lockouts show only under monotony.

namespace assay::blackbox {

/// Some inputs to be sent over and over from a state.
struct Cycle {
  enum class Kind {
    plain,
    second,  ///< One probe may undo what another would show, so this run sends them in the opposite order.
    swarm,   ///< The word's inputs come in random order (Groce et al., 2012).
    burst,   ///< Between `before` and `after`.
    streak,  ///< It waits for one output to come again and again.
  };

  StateId from;
  std::vector<InputId> word;
  std::uint32_t steps = 0;
  /// How many other inputs follow it. What a cycle has filled or worn out may show only in their replies.
  std::uint32_t probes = 0;
  Kind kind = Kind::plain;
  InputId before;
  std::vector<InputId> after;  ///< A burst's probes.
  std::size_t number = 0;      ///< Among those of its name.

  bool is_like(const Cycle& other) const {
    return from == other.from && word == other.word && kind == other.kind && number == other.number;
  }
};

/// What went into the cycles of one name, whether or not the system let them be kept up.
struct Attempts {
  std::size_t runs = 0;
  double steps = 0;
};
using AttemptsByName = std::map<std::string, Attempts, std::less<>>;

/// It outlasts the numbering of the states. All swarms have one, as have all bursts and all streaks.
std::string name_of(const Cycle& cycle, const ProductMdp& product);

struct CycleCoverage {
  /// Those most likely to show a fault for their steps come first.
  std::vector<Cycle> missing;
  /// For how many steps after a reset each input, and each pair, was repeated. One that ends its runs sooner
  /// does not count.
  std::uint32_t input_steps = 0;
  std::uint32_t pair_steps = 0;

  double missing_steps() const;
};

/// What is to be repeated:
/// - each input and each pair, from the reset and from wherever else it leads round;
/// - the likeliest longer ways round the model;
/// - all inputs at random, and all but each one;
/// - each input for a short while, between any others;
/// - an input for as long as a streak of one of its outputs can be expected to grow.
CycleCoverage cover_cycles(const ProductMdp& product, const Routes& routes, const Paths& paths,
                           RunLimit limit, const AttemptsByName& made);

}  // namespace assay::blackbox
