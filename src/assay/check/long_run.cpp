#include "assay/mdp/long_run.hpp"

#include <algorithm>

#include "assay/check/operators.hpp"

namespace assay {
namespace {

/// Which values are 0 is known at any precision.
constexpr double coarsest_precision = 0.5;

Solution solve_for(Event event, const Mdp& mdp, std::vector<double> reward, const Application& application,
                   double precision) {
  const std::vector<double>& exit_rate = application.model.exit_rate;
  Direction direction = application.compiled.direction;
  if (event == Event::failing) {
    direction = opposite(direction);
    for (const StateId state : mdp.states()) {
      if (!exit_rate.empty() && exit_rate[state] == 0) continue;
      for (const ChoiceId choice : mdp.choices(state)) reward[choice] = 1 - reward[choice];
    }
  }
  return solve_long_run(mdp, reward, direction, std::min(precision, coarsest_precision), exit_rate);
}

/// Where inputs were never tried, the product says what becomes of them.
Enclosure learned_bounds(const Application& application, const Focus& focus, double precision, Event event) {
  Objective product = explore_product(application, starts_of(application.model, focus));
  const std::size_t size = application.model.mdp.state_count();
  if (std::ranges::contains(product.reward, infinity)) return Enclosure::constant(size, {infinity, infinity});
  const Solution found = solve_for(event, product.mdp, std::move(product.reward), application, precision);
  Enclosure values = Enclosure::constant(size, {});
  for (const Start& start : product.starts) {
    values.lower[product.model_state[start.state]] = found.lower[start.state];
    values.upper[product.model_state[start.state]] = found.upper[start.state];
  }
  return values;
}

}  // namespace

std::vector<double> long_run_rewards(const Application& application) {
  const Model& model = application.model;
  std::optional<RewardTable> table;
  if (application.compiled.is_reward()) table.emplace(application.compiled, model);
  std::vector<double> reward;
  reward.reserve(model.mdp.choice_count());
  for (const StateId state : model.mdp.states()) {
    for (const ChoiceId choice : model.mdp.choices(state))
      reward.push_back(long_run_reward(application, table, state, choice));
  }
  return reward;
}

Enclosure long_run_bounds(const Application& application, const Focus& focus, double precision, Event event) {
  const Model& model = application.model;
  if (model.unknown.exists()) return learned_bounds(application, focus, precision, event);
  Solution found = solve_for(event, model.mdp, long_run_rewards(application), application, precision);
  return {std::move(found.lower), std::move(found.upper)};
}

}  // namespace assay
