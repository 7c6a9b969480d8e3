#pragma once

#include <span>
#include <vector>

#include "assay/mdp/solver/problem.hpp"

// The gain of an end component is its best long-run mean reward, which is the same from each of its states.

namespace assay {

/// One end component, cut out of an MDP.
struct Recurrent {
  Mdp mdp;
  std::vector<StateId> state_origin;  ///< In ascending order.
  std::vector<ChoiceId> choice_origin;
  std::vector<double> reward;    ///< By choice: what a visit earns.
  std::vector<double> duration;  ///< By state: how long a visit lasts.

  bool is_chain() const { return mdp.choice_count() == mdp.state_count(); }
};

/// The maximal end components; quickly, if the MDP is a chain.
EndComponents recurrent_parts(const Mdp& mdp);

/// The component without its numbers. `local` is scratch space, by state of `mdp`.
Recurrent cut_out(const Mdp& mdp, const EndComponents& ends, std::size_t component,
                  std::vector<StateId>& local);

struct Gain {
  Bounds bounds;
  std::vector<ChoiceId> policy;  ///< By state of the component. It attains the pessimistic bound.
};

Gain optimal_gain(Recurrent part, Direction direction, double precision);

/// The most steps in a row that a strategy can expect to make in states that are `instant`.
/// Throws `InputError` if there is no bound.
double most_instant_steps(const Mdp& mdp, const StateSet& instant);

/// `mdp`, where the first state of each end component has a last choice more: to stop, in a new state for
/// that component. The best long-run value is the best expected gain of where one stops.
Mdp with_stops(const Mdp& mdp, const Components& components);

}  // namespace assay
