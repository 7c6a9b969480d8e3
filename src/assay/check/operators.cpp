#include "assay/check/operators.hpp"

#include <algorithm>
#include <cmath>

#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

using Kind = Compiled::Kind;

/// An operator needs no product if its formula needs no memory beyond a clock.
bool runs_in_place(const Application& application) {
  const Compiled& compiled = application.compiled;
  if (application.model.unknown.exists() || compiled.has_reward_bound()) return false;
  return compiled.formula.until || compiled.kind == Kind::cumulative || compiled.kind == Kind::instantaneous;
}

Enclosure values_of(const Problem& problem, double precision) {
  Solution solution = solve(problem, precision, Wanted::values);
  return {std::move(solution.lower), std::move(solution.upper)};
}

/// One side of the bounds `steps` earlier, for paths that keep to `stay` until just before they get `later`.
std::vector<double> work_back(Problem problem, const StateSet& stay, std::uint32_t steps, Enclosure& later,
                              std::vector<double> Enclosure::* side) {
  problem.settled.assign(stay.size(), false);
  problem.payoff = std::move(later.*side);
  problem.horizon = 1;
  problem.payoff = values_of(problem, default_precision).*side;
  for (const StateId state : problem.mdp->states()) {
    if (!stay[state]) problem.payoff[state] = problem.endless;
  }
  problem.settled = complement(stay);
  problem.horizon = steps - 1;
  return values_of(problem, default_precision).*side;
}

/// Solves for the steps from the lower bound on, and then works back through those before it.
Enclosure until_bounds(const Application& application, const Focus& focus, double precision, Event event) {
  const Steps steps = application.compiled.formula.until->steps;
  const StateSet& stay = application.labelling.atoms[0];
  Problem problem = until_problem(application, event);
  if (steps.last) problem.horizon = *steps.last - steps.first;
  if (steps.last && steps.first == 0) problem.origins = starts_of(application.model, focus);
  Enclosure values = values_of(problem, precision);
  if (steps.first == 0) return values;
  return {work_back(problem, stay, steps.first, values, &Enclosure::lower),
          work_back(problem, stay, steps.first, values, &Enclosure::upper)};
}

Enclosure product_bounds(const Application& application, const Focus& focus, double precision, Event event) {
  const Objective objective = make_objective(application, starts_of(application.model, focus));
  Problem problem = property_problem(objective);
  problem.origins = objective.starts;
  if (event == Event::failing) negate(problem);
  const Enclosure found = values_of(problem, precision);
  Enclosure values = Enclosure::constant(application.model.mdp.state_count(), {});
  for (const Start& start : objective.starts) {
    values.lower[objective.model_state[start.state]] = found.lower[start.state];
    values.upper[objective.model_state[start.state]] = found.upper[start.state];
  }
  return values;
}

/// Nothing if the threshold lies within the bounds.
std::optional<bool> decide(const Threshold& threshold, Bounds bounds, bool is_signed) {
  // Only a value of 0 has 0 as its upper bound.
  if (threshold.value == 0 && !is_signed) return threshold.is_met_by(bounds.upper);
  const bool is_exact = bounds.lower == bounds.upper && (bounds.lower == 1 || std::isinf(bounds.lower));
  if (is_exact || bounds.upper < threshold.value || bounds.lower > threshold.value) {
    return threshold.is_met_by(bounds.lower);
  }
  return std::nullopt;
}

/// Decides the states of `open` that `number` can, and says whether any are left.
bool decide_all(const Threshold& threshold, const Enclosure& number, Focus& open, StateSet& meets,
                bool is_signed) {
  bool any_left = false;
  for (const StateId state : Indices<StateId>{0, meets.size()}) {
    if (!open.states[state]) continue;
    const std::optional<bool> truth = decide(threshold, number[state], is_signed);
    meets[state] = truth.value_or(false);
    open.states[state] = !truth;
    any_left = any_left || !truth;
  }
  return any_left;
}

}  // namespace

Problem reward_problem(const Application& application) {
  const Compiled& compiled = application.compiled;
  const Mdp& mdp = application.model.mdp;
  const RewardTable rewards(compiled, application.model);
  Problem problem{.mdp = &mdp,
                  .direction = compiled.direction,
                  .settled = StateSet(mdp.state_count()),
                  .payoff = std::vector<double>(mdp.state_count()),
                  .reward = std::vector<double>(mdp.choice_count()),
                  .endless = compiled.kind == Kind::reward_until ? infinity : 0};
  const std::vector<StateSet>& atoms = application.labelling.atoms;
  for (const StateId state : mdp.states()) {
    if (compiled.kind == Kind::instantaneous) {
      problem.payoff[state] = rewards.of_state(state);
    } else if (compiled.kind == Kind::reward_until && (!atoms[0][state] || atoms[1][state])) {
      problem.settled[state] = true;
      problem.payoff[state] = atoms[1][state] ? 0 : infinity;
    } else {
      for (const ChoiceId choice : mdp.choices(state)) {
        problem.reward[choice] = rewards.of_visit(state, choice);
      }
    }
  }
  return problem;
}

Problem until_problem(const Application& application, Event event) {
  const Mdp& mdp = application.model.mdp;
  const bool negated = application.compiled.formula.until->negated;
  const StateSet& stay = application.labelling.atoms[0];
  const StateSet& goal = application.labelling.atoms[1];
  const Direction direction = application.compiled.direction;
  Problem problem{.mdp = &mdp,
                  .direction = negated ? opposite(direction) : direction,
                  .settled = goal,
                  .payoff = {goal.begin(), goal.end()}};
  for (const StateId state : mdp.states()) {
    if (!stay[state]) problem.settled[state] = true;
  }
  if (negated != (event == Event::failing)) negate(problem);
  return problem;
}

bool has_negative_rewards(const Application& application) {
  return application.compiled.is_reward() &&
         RewardTable(application.compiled, application.model).has_negative();
}

std::vector<Start> starts_of(const Model& model, const Focus& focus) {
  if (focus.is_pooled) return model.starts;
  std::vector<Start> starts;
  for (const StateId state : model.mdp.states()) {
    if (focus.states[state]) starts.push_back({state});
  }
  return starts;
}

Enclosure operator_bounds(const Application& application, const Focus& focus, double precision, Event event) {
  Enclosure values;
  if (application.compiled.is_long_run()) {
    values = long_run_bounds(application, focus, precision, event);
  } else if (application.compiled.has_time_bound()) {
    TimedSolution first = std::move(
        timed_phases(application, starts_of(application.model, focus), precision, event, Wanted::values)
            .back()
            .solution);
    values = {std::move(first.lower), std::move(first.upper)};
  } else if (!runs_in_place(application)) {
    values = product_bounds(application, focus, precision, event);
  } else if (application.compiled.is_reward()) {
    Problem problem = reward_problem(application);
    problem.horizon = application.compiled.formula.automaton.horizon;
    if (problem.horizon) problem.origins = starts_of(application.model, focus);
    values = values_of(problem, precision);
  } else {
    values = until_bounds(application, focus, precision, event);
  }
  if (!focus.is_pooled) return values;
  return Enclosure::constant(values.lower.size(),
                             mean_over(application.model.starts, values.lower, values.upper));
}

StateSet meets_threshold(const Application& application, const Focus& focus, Enclosure& number) {
  const Threshold& threshold = *application.compiled.threshold;
  StateSet meets(focus.states.size());
  Focus open = focus;
  const bool is_signed = has_negative_rewards(application);
  if (!decide_all(threshold, number, open, meets, is_signed)) return meets;

  if (threshold.value == 1 && !application.compiled.is_reward()) {
    const Enclosure failure = operator_bounds(application, open, qualitative, Event::failing);
    decide_all({0, !threshold.is_upper, threshold.is_strict}, failure, open, meets, false);
    return meets;
  }
  if (!application.compiled.formula.automaton.horizon) {
    const Enclosure finer = operator_bounds(application, open, fine_precision);
    for (const Start& start : starts_of(application.model, open)) {
      number.lower[start.state] = std::max(number.lower[start.state], finer.lower[start.state]);
      number.upper[start.state] = std::min(number.upper[start.state], finer.upper[start.state]);
    }
    if (!decide_all(threshold, number, open, meets, is_signed)) return meets;
  }
  const std::vector<ExactValue> exact = exact_values(application, open);
  const Threshold by_side{0, threshold.is_upper, threshold.is_strict};
  auto value = exact.begin();
  for (const Start& start : starts_of(application.model, open)) {
    meets[start.state] = by_side.is_met_by(value->side);
    number.lower[start.state] = number.upper[start.state] = value++->nearest;
  }
  return meets;
}

}  // namespace assay
