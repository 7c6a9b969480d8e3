#include "assay/parametric/inference/sojourns.hpp"

#include <fmt/format.h>

#include <map>

#include "assay/stats/exponential.hpp"

namespace assay {
namespace {

/// Of some states with one exit rate.
Misfit assess_states(const RowTally& tally, const std::vector<StateId>& states, double rate) {
  std::vector<double> times;
  Deviation where;
  for (const StateId state : states) {
    times.append_range(tally.sojourns().at(state));
    where.rows.push_back(tally.model().model.mdp.choices(state)[0]);
  }
  where.trials = static_cast<double>(times.size());
  const auto [p_value, finding] = test_exponential(times, rate);
  const Observer& observer = tally.observer();
  return {p_value,
          {where},
          fmt::format("{} stays in {}{} {}", times.size(), observer.text(observer.shown(states.front())),
                      states.size() > 1 ? " and states like it" : "", finding)};
}

}  // namespace

Misfit assess_sojourns(const RowTally& tally, std::span<const double> values) {
  std::vector<std::vector<StateId>> groups;
  std::map<FunctionId, std::vector<StateId>> by_rate;
  for (const auto& [state, times] : tally.sojourns()) {
    groups.push_back({state});
    by_rate[tally.model().exit_rate[state]].push_back(state);
  }
  for (auto& [rate, states] : by_rate) {
    if (states.size() > 1) groups.push_back(std::move(states));
  }
  Misfit worst;
  for (const std::vector<StateId>& states : groups) {
    Misfit misfit = assess_states(tally, states, values[tally.model().exit_rate[states.front()]]);
    misfit.p_value *= static_cast<double>(groups.size());
    if (misfit.p_value < worst.p_value) worst = std::move(misfit);
  }
  return worst;
}

}  // namespace assay
