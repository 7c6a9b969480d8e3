#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "assay/check/formula/product.hpp"
#include "assay/language/build.hpp"

namespace assay {

/// Bounds the long run, and what takes time, where rates and probabilities lie in intervals. Each transition
/// keeps its least weight, and the rest leads to a state that takes no time, where an opponent says where it
/// goes. That is a Markov automaton, and the single solver does the rest. Threads may share one.
class Relaxation {
 public:
  /// The model must outlive it. The operator must have a threshold, and must not count steps.
  Relaxation(const ParametricModel& model, const Compiled& compiled);

  /// The least or the greatest value, as `extreme` says. `ranges` is by function. It adds to `work`, in
  /// transitions looked at.
  double bound(std::span<const ValueRange> ranges, Direction extreme, std::size_t& work) const;

 private:
  bool is_hopeless(std::span<const ValueRange> ranges, double ticks) const;

  const ParametricModel& model_;
  Compiled compiled_;
  Compiled opposed_;  ///< With the other direction.
  Labelling labelling_;
  bool has_instant_cycle_ = false;
};

}  // namespace assay
