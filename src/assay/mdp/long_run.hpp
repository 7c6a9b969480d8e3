#pragma once

#include <span>

#include "assay/mdp/solve.hpp"

namespace assay {

/// The best mean reward for each step in the long run, from each state, and a policy that attains it. Rewards
/// are by choice and may be negative; probabilities must be positive. There may be several end components.
///
/// With `exit_rate` (see `Model`) it is the mean for each unit of time. A reward is then a rate in a state
/// with rates, and a sum in a state with choices. Throws `InputError` if a strategy can stop time.
Solution solve_long_run(const Mdp& mdp, std::span<const double> reward, Direction direction,
                        double precision = default_precision, std::span<const double> exit_rate = {});

}  // namespace assay
