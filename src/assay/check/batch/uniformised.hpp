#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/model/mdp.hpp"

namespace assay {

/// A question with a bound on time, on a chain whose numbers are entries of a table.
struct Uniformised {
  struct Phase {
    double duration = 0;
    std::vector<StateId> open;  ///< The others keep their values.
  };

  Mdp mdp;
  StateId start;
  std::vector<std::uint32_t> rate;       ///< By transition.
  std::vector<std::uint32_t> exit_rate;  ///< By state.
  std::vector<std::uint32_t> payoff;     ///< By state: its value when the time is up.
  std::vector<std::uint32_t> earning;    ///< By state, for each unit of time. Empty if none earns.
  /// The latest first. Before a second one, the states that it does not have open get the value `lost`.
  std::vector<Phase> phases;
  double lost = 0;
};

/// Some points that are uniformised at one rate, and the place for their results.
struct UniformWork {
  const Uniformised& chain;
  std::span<const double> tables;
  std::size_t entry_count = 0;
  std::span<const std::size_t> points;
  double rate = 0;  ///< Of the ticks. It is above every exit rate at these points.
  /// By phase, then by number of ticks: its probability.
  std::span<const std::vector<double>> weights;
  bool use_lanes = true;
  std::span<double> results;  ///< By point of `tables`.
};

}  // namespace assay
