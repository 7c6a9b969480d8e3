#pragma once

#include "assay/check/evaluator.hpp"
#include "assay/mdp/timed.hpp"

// The values of one operator whose inner formulas are known.

namespace assay {

/// As close as machine numbers get without great cost.
inline constexpr double fine_precision = 1e-12;

/// Whether a probability is that of the formula or of its negation.
enum class Event { holding, failing };

Enclosure operator_bounds(const Application& application, const Focus& focus, double precision,
                          Event event = Event::holding);

bool has_negative_rewards(const Application& application);

/// A bound on time cuts a run into phases. These are their solutions, latest first.
struct Phase {
  double start = 0;
  TimedSolution solution;
  StateSet settled;
  std::vector<ChoiceId> best;  ///< By state, for a phase that has no end.
};

std::vector<Phase> timed_phases(const Application& application, const std::vector<Start>& origins,
                                double precision, Event event, Wanted wanted);

/// By choice, as `solve_long_run` takes them.
std::vector<double> long_run_rewards(const Application& application);
Enclosure long_run_bounds(const Application& application, const Focus& focus, double precision, Event event);

/// For an operator that needs no product, with no horizon.
Problem reward_problem(const Application& application);
Problem until_problem(const Application& application, Event event);

/// Whether the operator meets its threshold, given `number`, the bounds on its value. Where they do not tell,
/// it narrows them, in the end by exact arithmetic.
StateSet meets_threshold(const Application& application, const Focus& focus, Enclosure& number);

/// The operator's exact value in one state, or its mean over a reset.
struct ExactValue {
  double nearest = 0;
  /// How it compares with the threshold, if there is one: -1, 0 or 1.
  int side = 0;
};

/// For each state of the focus, in order. Throws `InputError` if the fractions grow too long.
std::vector<ExactValue> exact_values(const Application& application, const Focus& focus);

/// The focus's states, with their probabilities after a reset if it is pooled.
std::vector<Start> starts_of(const Model& model, const Focus& focus);

}  // namespace assay
