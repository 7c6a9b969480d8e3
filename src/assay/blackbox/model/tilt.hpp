#pragma once

#include "assay/base/random.hpp"
#include "assay/blackbox/model/play.hpp"

// Alternative hypotheses that keep the learned graph, and move all its probabilities at once. Their
// log-likelihood is no more than `leeway` below that of the observed frequencies. The truth misleads only if
// it is no alternative for its own best strategy, so the leeway need not grow with the number of strategies.

namespace assay::blackbox {

struct Alternative {
  Solution policy;
  double gain = 0;
};

/// The alternative and the policy that gain most, by local search from several starts.
Alternative strongest_alternative(const ProductMdp& product, double leeway, Random& random);

/// The least that the policy gains in any alternative.
double least_gain(const ProductMdp& product, const Play& play, double leeway);

/// The best policy if every row is a standard error worse than it looks, and no doubtful edge is counted on.
/// The plain optimum chases lucky rows.
Solution cautious_policy(const ProductMdp& product);

}  // namespace assay::blackbox
