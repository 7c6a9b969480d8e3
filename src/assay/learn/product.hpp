#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "assay/check/query.hpp"
#include "assay/learn/labelled.hpp"
#include "assay/mdp/strategy.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// 1 for a maximum, and -1 for a minimum.
inline double sign_of(const Query& query) {
  return query.direction() == Direction::maximum ? 1 : -1;
}

/// What the user asks about a black box.
struct Questions {
  std::vector<std::shared_ptr<const Query>> queries;
  /// Labels that exist though they may never be observed.
  std::vector<std::string> labels;
};

/// Whether a formula looks at more of a state than its output.
bool reads_states(const Query& query);

/// A query's objective on a hypothesis, with one state for each pair of a hypothesis state and a state of
/// the formula, and frequencies as probabilities.
///
/// The hypothesis is the model: its rows are the choices, and its edges the transitions. It must have a
/// start.
Objective objective_on(const Hypothesis& hypothesis, const Alphabet& alphabet, const Query& query,
                       Untried untried = Untried::ignored);

/// The inputs and outputs of a product on `hypothesis`. Both must outlive it.
Interface interface_of(const Hypothesis& hypothesis, const Product& product);

/// Gives an objective on a hypothesis other probabilities.
void set_edge_probabilities(Objective& objective, std::span<const double> by_edge);

/// Whether nothing more is to be earned from `state`, so that a run may as well end there.
bool is_finished(const Objective& objective, const Solution& solution, StateId state);

/// Plays a solution of an objective on `hypothesis`, until the horizon or a finished state. It is lost
/// after a step that the hypothesis does not have.
Strategy strategy_of(const Hypothesis& hypothesis, const Alphabet& alphabet, const Objective& objective,
                     const Solution& solution);

}  // namespace assay
