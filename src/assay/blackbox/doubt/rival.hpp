#pragma once

#include "assay/base/random.hpp"
#include "assay/blackbox/doubt/play_out.hpp"

// A rival is another set of probabilities for the learned graph, whose log-likelihood is no more than
// `leeway` below that of the observed frequencies. The truth misleads only if it is no rival for its own best
// strategy, so the leeway need not grow with the number of strategies.

namespace assay {

struct Rival {
  Solution policy;
  double gain = 0;
};

/// The rival and strategy that gain most, by local search from several starts.
Rival strongest_rival(const Game& game, double leeway, Random& random);

/// The least that `policy` gains in any rival.
double least_gain(const Game& game, const Solution& policy, double leeway);

/// The best policy if every row is somewhat worse than it looks, and no doubtful edge is counted on. The
/// plain optimum chases lucky rows.
Solution cautious_policy(const Game& game);

}  // namespace assay
