#pragma once

#include <vector>

#include "assay/base/random.hpp"
#include "assay/model/mdp.hpp"

namespace assay {

/// Probabilities are quarters, so sums of them are exact. A state with a positive `exit_rate` has one choice.
inline Mdp quartered_mdp(Random& random, std::size_t size, const std::vector<double>& exit_rate = {}) {
  Mdp mdp;
  for (std::size_t state = 0; state < size; ++state) {
    const bool chooses = exit_rate.empty() || exit_rate[state] == 0;
    for (std::size_t choices = chooses ? 1 + random.below(2) : 1; choices-- > 0;) {
      const std::size_t quarters = random.below(4);
      if (quarters > 0) mdp.add_transition(StateId(random.below(size)), quarters / 4.0);
      mdp.add_transition(StateId(random.below(size)), 1 - quarters / 4.0);
      mdp.end_choice();
    }
    mdp.end_state();
  }
  return mdp;
}

inline std::vector<double> random_exit_rates(Random& random, std::size_t size) {
  std::vector<double> rates(size);
  for (double& rate : rates) rate = random.chance(0.4) ? 0 : 0.5 + 3 * random.uniform();
  return rates;
}

inline Direction random_direction(Random& random) {
  return random.chance(0.5) ? Direction::maximum : Direction::minimum;
}

}  // namespace assay
