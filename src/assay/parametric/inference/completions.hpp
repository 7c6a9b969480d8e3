#pragma once

#include <optional>
#include <span>

#include "assay/parametric/inference/prior.hpp"

namespace assay {

struct WeighedDraws {
  Sample sample;
  /// The logarithm of the mean of the likelihood under the prior.
  double log_evidence = 0;
  /// Whether the posterior is a Dirichlet itself, so that the draws are exact.
  bool is_conjugate = false;
};

/// Draws from the posterior by Markov-chain expansion (Polgreen, Wijesuriya, Haesaert and Abate, 2017).
/// A linear probability such as 0.3 + 0.5a is a choice among hidden branches, each of them a constant or one
/// share of a simplex. Given the branch that each observed transition took, the posterior is conjugate.
/// So completions of the counts are sampled, points are drawn from their Dirichlets, and each point is
/// weighted by the true density over the mixture's.
///
/// None if some observed probability is no product of such linear factors, or the weights are too uneven
/// to trust, or there are hidden steps, rates or Gamma priors.
std::optional<WeighedDraws> draw_by_completion(const Prior& prior, const Likelihood& likelihood,
                                               std::size_t size, Random& random);

}  // namespace assay
