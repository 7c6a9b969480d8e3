#pragma once

#include <string>
#include <vector>

#include "assay/check/query.hpp"
#include "assay/mdp/solve.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

struct Controller {
  Strategy strategy;
  /// A shortest run that shows the strategy at work: output, input, output and so on. It may be empty.
  std::vector<std::string> example_run;
  /// False if different states can follow one input with the same output. The strategy then takes them for
  /// the likeliest, and may miss the optimal value.
  bool sees_states = true;
};

/// The strategy that plays `solution`, in the model's inputs and outputs, whose ids it keeps. It ends a run
/// when the formula is decided, or when the model says that nothing can change any more.
/// `objective` must be `query.objective(model)`, with any probabilities.
Controller make_controller(const Query& query, const Model& model, const Objective& objective,
                           const Solution& solution);

/// The best strategy under a bound on time. Its clock is the measurement `time`.
Controller make_timed_controller(const Query& query, const Model& model, double precision);

}  // namespace assay
