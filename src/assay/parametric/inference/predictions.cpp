#include "assay/parametric/inference/predictions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "assay/stats/betting.hpp"

namespace assay {
namespace {

/// Calls `visit` with each step, the belief before it and the chance of its reply.
void filter(const RowTally& tally, const Stretch& stretch, std::span<const double> values, auto visit) {
  std::vector<double> belief{1};
  std::vector<double> next;
  for (const SupportStep* step : stretch) {
    next.assign(step->to->size(), 0);
    for (const SupportStep::Way& way : step->ways)
      next[way.to] +=
          belief[way.from] * (way.choice.exists() ? values[tally.model().probability[way.transition]] : 1);
    const double chance = std::accumulate(next.begin(), next.end(), 0.0);
    visit(*step, belief, chance);
    for (double& share : next) share = chance > 0 ? share / chance : 1 / static_cast<double>(next.size());
    belief.swap(next);
  }
}

struct Calibration {
  double tries = 0;
  double seen = 0;
  double expected = 0;
  double variance = 0;
};

}  // namespace

std::vector<double> log_predictions(const RowTally& tally, std::span<const double> values) {
  std::vector<double> logs;
  for (const Stretch& stretch : tally.stretches()) {
    filter(tally, stretch, values,
           [&](const auto&, const auto&, double chance) { logs.push_back(std::log(chance)); });
  }
  return logs;
}

Misfit assess_predictions(const RowTally& tally, std::span<const double> values) {
  const Observer& observer = tally.observer();
  const Mdp& mdp = tally.model().model.mdp;
  // The observation before the last, the last, the input and the next.
  std::map<std::tuple<OutputId, OutputId, InputId, OutputId>, Calibration> cells;
  std::map<OutputId, double> chances;
  for (const Stretch& stretch : tally.stretches()) {
    OutputId earlier;
    filter(tally, stretch, values, [&](const SupportStep& step, const std::vector<double>& belief, double) {
      chances.clear();
      for (std::size_t place = 0; place < belief.size(); ++place) {
        const ChoiceId choice = observer.choice((*step.from)[place], step.step.input);
        if (!choice.exists()) continue;
        for (const std::size_t transition : mdp.transitions(choice))
          chances[observer.shown(mdp.target[transition])] +=
              belief[place] * values[tally.model().probability[transition]];
      }
      const OutputId last = observer.shown(step.from->front());
      for (const auto [next, chance] : chances) {
        Calibration& cell = cells[{earlier, last, step.step.input, next}];
        cell.tries += 1;
        cell.seen +=
            next == observer.observation(step.step.output) && step.ways.front().choice.exists() ? 1 : 0;
        cell.expected += chance;
        cell.variance += chance * (1 - chance);
      }
      earlier = last;
    });
  }
  Misfit misfit;
  for (const auto& [key, cell] : cells) {
    const auto [earlier, last, input, next] = key;
    const double p_value = 2 * static_cast<double>(cells.size()) *
                           std::exp(-surprise(std::abs(cell.seen - cell.expected), cell.variance, 1));
    if (p_value >= misfit.p_value) continue;
    misfit.p_value = p_value;
    misfit.clause = fmt::format(
        "after {}{}, `{}` gave {} in {:.0f} of {:.0f} tries, where the model expects {:.0f}",
        earlier.exists() ? observer.text(earlier) + " and then " : "", observer.text(last),
        observer.alphabet().inputs[input], observer.text(next), cell.seen, cell.tries, cell.expected);
  }
  return misfit;
}

}  // namespace assay
