#include "assay/mdp/induction.hpp"

#include <cmath>

namespace assay {
namespace {

double payoff_in(const Stages& stages, StateId state) {
  return stages.payoff.empty() ? 0 : stages.payoff[state];
}

double backup(const Stages& stages, ChoiceId choice, const double* later) {
  return (stages.reward.empty() ? 0 : stages.reward[choice]) +
         stages.discount * expectation(stages.mdp, choice, later);
}

ValueFunction induct(const Stages& stages, auto value_of) {
  ValueFunction values(stages.mdp.state_count(), stages.horizon);
  for (const StateId state : stages.mdp.states()) values.at(stages.horizon)[state] = payoff_in(stages, state);
  for (std::uint32_t time = stages.horizon; time-- > 0;) {
    double* const now = values.at(time);
    const double* const later = values.at(time + 1);
    for (const StateId state : stages.mdp.states()) now[state] = value_of(state, time, later);
  }
  return values;
}

}  // namespace

double ValueFunction::after_reset(std::span<const Start> starts) const {
  double mean = 0;
  for (const Start& start : starts) mean += start.probability * at(0)[start.state];
  return mean;
}

ValueFunction evaluate(const Stages& stages, const Policy& policy) {
  return induct(stages, [&](StateId state, std::uint32_t time, const double* later) {
    const ChoiceId choice = policy(state, time);
    return choice.exists() ? backup(stages, choice, later) : payoff_in(stages, state);
  });
}

Plan maximise(const Stages& stages, Stopping stopping) {
  Plan plan{.states = stages.mdp.state_count()};
  plan.choices.resize(stages.horizon * plan.states);
  plan.values = induct(stages, [&](StateId state, std::uint32_t time, const double* later) {
    double best = stopping == Stopping::at_will ? payoff_in(stages, state) : -HUGE_VAL;
    ChoiceId winner;
    for (const ChoiceId choice : stages.mdp.choices(state)) {
      const double value = backup(stages, choice, later);
      if (value <= best) continue;
      best = value;
      winner = choice;
    }
    plan.choices[time * plan.states + state] = winner;
    return winner.exists() ? best : payoff_in(stages, state);
  });
  return plan;
}

}  // namespace assay
