#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/check/regions/space.hpp"

namespace assay {

/// What the user has said of the parameters beforehand.
struct StatedPrior {
  std::vector<std::optional<ValueRange>> ranges;  ///< By parameter.
  /// The parameters of each Beta or Dirichlet, and its concentrations, which are one more.
  std::vector<Simplex> simplices;
  std::vector<std::vector<double>> concentrations;
  /// By parameter: the rate of its Gamma, or 0. That is a Beta of the same shape on a range that leaves out
  /// next to nothing, times an exponential.
  std::vector<double> decay;
};

/// Reads `a=0.2..0.8`, `a=uniform(0.2,0.8)`, `a=beta(2,8)`, `a=gamma(2,0.5)` and `a,b=dirichlet(5,1,2)`; a
/// text may hold several, between commas. Throws `InputError`.
StatedPrior parse_priors(std::span<const std::string> texts, std::span<const std::string> parameters);

}  // namespace assay
