#pragma once

#include <vector>

#include "assay/base/random.hpp"
#include "assay/blackbox/search/routes.hpp"
#include "assay/model/experiment.hpp"

// Buckets, pools, caches and lockouts show only under monotony.

namespace assay::blackbox {

/// Some inputs to be sent over and over from a state.
struct Cycle {
  StateId from;
  std::vector<InputId> word;
  std::uint32_t steps = 0;
  /// How many other inputs follow it. What a cycle has filled or worn out may show only in their replies.
  std::uint32_t probes = 0;
};

struct CycleCoverage {
  std::vector<Cycle> missing;
  /// For how many steps after a reset each input, and each pair, was repeated. One that ends its runs sooner
  /// does not count.
  std::uint32_t input_steps = 0;
  std::uint32_t pair_steps = 0;
};

/// Each input and each pair of inputs is to be repeated from the reset, and from wherever else it leads
/// round.
CycleCoverage cover_cycles(const ProductMdp& product, const Routes& routes, const Paths& paths,
                           RunLimit limit);

/// Makes monotonous runs.
class Monotony {
 public:
  /// The arguments must outlive it.
  Monotony(const ProductMdp& product, const Routes& routes, const Alphabet& alphabet, RunLimit limit,
           Random& random);

  Experiment cycle(const Cycle& cycle);
  /// One of: a cycle of up to four inputs; a few of the inputs in any order (Groce et al., 2012); a strategy
  /// that brings about one output again and again; one that keeps the run going.
  Experiment any();

 private:
  /// Goes to `from`, and then round and round `ring`, picking among the inputs of each of its places.
  Experiment going_round(StateId from, const std::vector<std::vector<InputId>>& ring, std::uint32_t steps,
                         std::uint32_t probes, const StateSet& ends);
  Experiment streak(OutputId output, std::uint32_t steps);

  const ProductMdp& product_;
  const Routes& routes_;
  const Alphabet& alphabet_;
  RunLimit limit_;
  Random& random_;
};

}  // namespace assay::blackbox
