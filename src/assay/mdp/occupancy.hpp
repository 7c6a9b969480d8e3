#pragma once

#include <functional>
#include <span>
#include <vector>

#include "assay/mdp/policy.hpp"
#include "assay/model/mdp.hpp"

namespace assay {

/// Where the runs of a policy go. It holds only the states that they reach.
struct Occupancy {
  struct Presence {
    StateId state;
    ChoiceId choice;  ///< Nothing if the run ends here.
    double mass = 0;
  };

  std::vector<std::vector<Presence>> layers;  ///< By time.
  std::vector<double> visits;                 ///< By choice: how often a run takes it.
  double steps = 0;                           ///< The mean length of a run, without its reset.

  /// The length that all but a negligible share of the runs stay within.
  std::uint32_t longest() const { return static_cast<std::uint32_t>(layers.size() - 1); }
};

/// Follows `policy` until it ends the runs, until hardly any is left, or for `horizon` steps.
Occupancy occupancy_of(const Mdp& mdp, std::span<const Start> starts, const Policy& policy,
                       std::uint32_t horizon);

/// By state: the fewest steps in which some policy reaches it, or `UINT32_MAX`.
std::vector<std::uint32_t> distances(const Mdp& mdp, std::span<const Start> starts);

/// A policy's value, and its derivatives by the probabilities.
struct Gradient {
  double value = 0;
  std::vector<double> by_transition;
  std::vector<double> by_start;
};

/// `reward` is by choice, or empty. `payoff` is what a run gets that ends in a state at a time.
Gradient gradient_of(const Mdp& mdp, std::span<const Start> starts, const Occupancy& occupancy,
                     std::span<const double> reward,
                     const std::function<double(StateId, std::uint32_t)>& payoff);

}  // namespace assay
