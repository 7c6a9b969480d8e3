#include "assay/parametric/inference/sojourns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "assay/stats/tails.hpp"

namespace assay {
namespace {

/// The chances of lasting past the ends of the bands in which times are counted. Times that are too regular
/// miss the first, and those that are too spread crowd the first and the last.
constexpr std::array band_ends{1.0, 0.85, 0.55, 0.25, 0.05, 0.0};

/// Of some states with one exit rate.
Misfit assess_states(const RowTally& tally, const std::vector<StateId>& states, double rate) {
  const auto time_of = [&](double chance) { return std::abs(std::log(chance)) / rate; };
  std::vector<double> times;
  Deviation where;
  for (const StateId state : states) {
    times.append_range(tally.sojourns().at(state));
    where.rows.push_back(tally.model().model.mdp.choices(state)[0]);
  }
  const double stays = where.trials = static_cast<double>(times.size());
  const double total = std::accumulate(times.begin(), times.end(), 0.0);
  const double longer = chi_squared_tail(2 * rate * total, 2 * stays);
  double least = std::min(longer, 1 - longer);
  std::string finding =
      fmt::format("lasted {:.3g} on average, where the model has {:.3g}", total / stays, 1 / rate);
  for (std::size_t band = 1; band < band_ends.size(); ++band) {
    const double from = time_of(band_ends[band - 1]);
    const double to = time_of(band_ends[band]);
    const auto count = static_cast<double>(
        std::ranges::count_if(times, [&](double time) { return from <= time && time < to; }));
    const double chance = band_ends[band - 1] - band_ends[band];
    const double tail = binomial_tail(count, stays, chance);
    if (tail >= least) continue;
    least = tail;
    finding = fmt::format(
        "lasted from {:.3g} to {:.3g} in {:.0f} cases, where exponential times would in about {:.0f}", from,
        to, count, chance * stays);
  }
  const Observer& observer = tally.observer();
  return {2 * band_ends.size() * least,
          {where},
          fmt::format("{:.0f} stays in {}{} {}", stays, observer.text(observer.shown(states.front())),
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
