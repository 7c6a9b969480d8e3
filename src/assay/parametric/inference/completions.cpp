#include "assay/parametric/inference/completions.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "assay/stats/sampling/simplex.hpp"

namespace assay {
namespace {

/// Uneven weights are the sign that the completions have missed part of the posterior.
constexpr double least_effective_share = 0.25;
/// Coefficients below this are what rounding leaves of 0.
constexpr double negligible = 1e-12;

constexpr std::size_t chains = 4;
constexpr std::size_t warm_up_sweeps = 32;
constexpr std::size_t sweeps_between = 4;
/// What each completion of a chain counts for. The lighter ones give the mixture wide tails.
constexpr std::array completion_weights{0.03, 0.3, 0.3, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0};

/// A linear factor of the likelihood, as a sum of branches with positive weights.
struct Expansion {
  struct Branch {
    std::optional<std::size_t> share;  ///< None for the constant branch.
    double weight = 0;
  };

  std::vector<Branch> branches;
  double count = 0;
};

/// Each simplex adds the excess of its corners over its lowest one. None if the function is negative
/// somewhere.
std::optional<Expansion> expand(const Function& function, double count, const ParameterSpace& space) {
  Expansion expansion{.count = count};
  double constant = function.constant;
  std::size_t first_share = 0;
  for (const Simplex& simplex : space.simplices()) {
    std::vector<double> corners(simplex.parameters.size() + 1);
    for (const auto& [parameter, coefficient] : function.terms) {
      const auto place = std::ranges::find(simplex.parameters, parameter);
      if (place == simplex.parameters.end()) continue;
      corners[place - simplex.parameters.begin()] = coefficient * simplex.width;
      constant += coefficient * simplex.origin;
    }
    const double lowest = std::ranges::min(corners);
    constant += lowest;
    for (std::size_t corner = 0; corner < corners.size(); ++corner) {
      const double excess = corners[corner] - lowest;
      if (excess > negligible) expansion.branches.push_back({first_share + corner, excess});
    }
    first_share += corners.size();
  }
  if (constant < -negligible || expansion.branches.empty()) return std::nullopt;
  if (constant > negligible) expansion.branches.push_back({std::nullopt, constant});
  return expansion;
}

/// Hands each product's count down to its factors, which have smaller ids.
std::optional<std::vector<Expansion>> expand_all(const ParameterSpace& space, std::vector<double> counts) {
  const Functions& functions = space.model().functions;
  std::vector<Expansion> expansions;
  for (std::size_t id = functions.size(); id-- > 0;) {
    const Function& function = functions[id];
    if (counts[id] == 0 || function.is_constant()) continue;
    if (function.is_linear()) {
      std::optional<Expansion> expansion = expand(function, counts[id], space);
      if (!expansion) return std::nullopt;
      expansions.push_back(*std::move(expansion));
      continue;
    }
    const Function& right = functions[function.right];
    const bool is_whole =
        right.is_constant() && right.constant > 0 && right.constant == std::floor(right.constant);
    if (function.kind == Function::Kind::product) {
      counts[function.left] += counts[id];
      counts[function.right] += counts[id];
    } else if (function.kind == Function::Kind::power && is_whole) {
      counts[function.left] += counts[id] * right.constant;
    } else if (function.kind == Function::Kind::quotient && right.is_constant()) {
      counts[function.left] += counts[id];
    } else {
      return std::nullopt;
    }
  }
  return expansions;
}

/// How many observed transitions took each share's branches, drawn given the shares.
std::vector<double> complete(const std::vector<Expansion>& expansions, std::span<const double> shares,
                             Random& random) {
  std::vector<double> by_share(shares.size());
  std::vector<double> weights;
  std::vector<double> by_branch;
  for (const Expansion& expansion : expansions) {
    weights.clear();
    for (const auto& [share, weight] : expansion.branches)
      weights.push_back(share ? weight * shares[*share] : weight);
    by_branch.assign(weights.size(), 0);
    share_out(static_cast<std::uint64_t>(expansion.count), weights, random, by_branch);
    for (std::size_t branch = 0; branch < by_branch.size(); ++branch) {
      if (const auto share = expansion.branches[branch].share) by_share[*share] += by_branch[branch];
    }
  }
  return by_share;
}

Dirichlets updated(const Prior& prior, std::span<const double> by_share, double weight) {
  std::vector<double> concentrations = prior.shape().concentrations();
  for (std::size_t share = 0; share < by_share.size(); ++share)
    concentrations[share] += weight * by_share[share];
  return {prior.space(), std::move(concentrations)};
}

/// Gibbs sampling: a completion given the shares, the shares given the completion, and so on.
std::vector<Dirichlets> sample_completions(const Prior& prior, const std::vector<Expansion>& expansions,
                                           Random& random) {
  std::vector<Dirichlets> mixture;
  std::vector<double> shares(prior.shape().concentrations().size());
  const auto run = [&](std::size_t sweeps) {
    for (std::size_t sweep = 1; sweep < sweeps; ++sweep) {
      updated(prior, complete(expansions, shares, random), 1).draw(random, shares);
    }
    return complete(expansions, shares, random);
  };
  for (std::size_t chain = 0; chain < chains; ++chain) {
    prior.shape().draw(random, shares);
    run(warm_up_sweeps);
    for (const double weight : completion_weights)
      mixture.push_back(updated(prior, run(sweeps_between), weight));
  }
  return mixture;
}

std::optional<WeighedDraws> draw_from(const std::vector<Dirichlets>& mixture, const Prior& prior,
                                      const Likelihood& likelihood, std::size_t size, Random& random) {
  const Functions& functions = prior.model().functions;
  std::vector<double> shares(prior.shape().concentrations().size());
  std::vector<double> point(prior.space().dimension());
  std::vector<double> values(functions.size());
  std::vector<double> log_densities(mixture.size());
  std::vector<double> log_weights;
  Points points(point.size());
  std::size_t tries = 0;
  for (; points.size() < size; ++tries) {
    if (static_cast<double>(tries) * least_effective_share > static_cast<double>(size)) return std::nullopt;
    mixture[tries % mixture.size()].draw(random, shares);
    prior.to_point(shares, point);
    if (!prior.space().contains(point, values)) continue;
    for (double& share : shares) share = std::log(share);
    std::ranges::transform(mixture, log_densities.begin(),
                           [&](const Dirichlets& part) { return part.log_density(shares); });
    points.add(point);
    log_weights.push_back(prior.shape().log_density(shares) + likelihood.log_at(values) -
                          log_sum(log_densities));
  }
  WeighedDraws draws{equally_weighted(std::move(points))};
  draws.log_evidence = reweight(draws.sample.weights, log_weights) - prior.log_valid_share() +
                       std::log(static_cast<double>(mixture.size() * size) / static_cast<double>(tries));
  const bool is_even =
      effective_size(draws.sample.weights) >= least_effective_share * static_cast<double>(size);
  if (!is_even || !std::isfinite(draws.log_evidence)) return std::nullopt;
  return draws;
}

}  // namespace

std::optional<WeighedDraws> draw_by_completion(const Prior& prior, const Likelihood& likelihood,
                                               std::size_t size, Random& random) {
  if (likelihood.hidden_size > 0 || !likelihood.exposure.empty() || prior.has_gamma()) return std::nullopt;
  const auto expansions = expand_all(prior.space(), likelihood.taken);
  if (!expansions) return std::nullopt;
  const bool is_conjugate = std::ranges::all_of(
      *expansions, [](const Expansion& expansion) { return expansion.branches.size() == 1; });
  // With one branch each, the one completion does not depend on the shares it is given.
  const std::vector<Dirichlets> mixture =
      is_conjugate
          ? std::vector{updated(prior, complete(*expansions, prior.shape().concentrations(), random), 1)}
          : sample_completions(prior, *expansions, random);
  std::optional<WeighedDraws> draws = draw_from(mixture, prior, likelihood, size, random);
  if (draws) draws->is_conjugate = is_conjugate;
  return draws;
}

}  // namespace assay
