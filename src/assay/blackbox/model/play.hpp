#pragma once

#include "assay/blackbox/model/product_mdp.hpp"
#include "assay/mdp/occupancy.hpp"
#include "assay/model/strategy.hpp"

// What a policy does on a product. Of a `Solution`, only the choices matter here.

namespace assay::blackbox {

/// The gain still to come. `mdp` is the product's graph with any probabilities.
ValueFunction values_of(const ProductMdp& product, const Solution& policy, const Mdp& mdp);

/// A policy, and how it fares under some probabilities.
struct Play {
  Play(const ProductMdp& product, Solution policy, const Mdp& mdp, std::span<const Start> starts);
  /// Under the observed frequencies.
  Play(const ProductMdp& product, Solution policy)
      : Play(product, std::move(policy), product.mdp(), product.objective.starts) {}

  Solution policy;
  ValueFunction values;
  double gain = 0;
  Occupancy occupancy;  ///< Until the runs are over.
};

/// Whether the model says that a run has nothing more to show: it is settled, cannot gain any more, or can
/// only go on avoiding something for ever.
bool is_over(const ProductMdp& product, const ValueFunction& values, StateId state, std::size_t time);

/// What the policy gains if the runs that are not over after so many steps count as gaining least.
double gain_within(std::uint32_t steps, const ProductMdp& product, const Play& play);

enum class Until {
  over,  ///< The model says that the run has nothing more to show.
  /// The same, but a dead end that gains something gets every input, as only their refusal shows the gain.
  shown,
  /// As `shown`, and a run that the model has given the greatest gain goes on, to test that.
  lost,
};

Strategy strategy_of(const ProductMdp& product, const Alphabet& alphabet, const Play& play, Until until);

/// The choice at `last_time` stands for all later ones.
Strategy strategy_of(const ProductMdp& product, const Alphabet& alphabet, const Policy& policy,
                     std::uint32_t last_time);

/// Scores each outcome of a choice by where it leaves the run: 0 on average, and 1 if it is as extreme as a
/// run can end. A context that sends a further share q of the runs to that extreme has a mean score of q.
struct Scores {
  Scores(const ProductMdp& product, const ValueFunction& values, double extreme);

  std::vector<double> of_transition;
  std::vector<double> variance;  ///< By choice.
};

}  // namespace assay::blackbox
