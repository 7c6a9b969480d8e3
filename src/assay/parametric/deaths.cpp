#include "assay/parametric/deaths.hpp"

#include <algorithm>

#include "assay/stats/fixed_sample.hpp"

namespace assay {

void Deaths::add(const Run& run) {
  ++runs_.tries;
  if (run.died) ++runs_.deaths;
  OutputId output = run.initial;
  for (const Step step : run.steps) {
    ++steps_[{output, step.input}].tries;
    if (step.output != disabled_output) output = step.output;
  }
  if (!run.unanswered.exists()) return;
  Count& last = steps_[{output, run.unanswered}];
  ++last.tries;
  ++last.deaths;
}

Deaths::Room Deaths::room_in(const ParametricTest& test, double confidence) const {
  if (runs_.deaths == 0 || test.truth() != true) return Room::enough;
  const std::optional<Query>& query = test.checker().query();
  const std::optional<Estimate> estimate = test.estimate();
  // What a run that died would have earned has no bound.
  if (!query || !query->threshold() || query->is_reward() || !query->has_objective() || !estimate)
    return Room::lacking;

  double least = least_probability(runs_.deaths, runs_.tries, confidence);
  double most = greatest_probability(runs_.deaths, runs_.tries, confidence);
  for (const auto& [step, count] : steps_) {
    if (count.deaths == 0) continue;
    least = std::max(least, least_probability(count.deaths, count.tries, confidence));
    most = std::max(most, greatest_probability(count.deaths, count.tries, confidence));
  }
  const bool is_upper = query->threshold()->is_upper;
  if (query->is_met_by(is_upper ? estimate->upper + most : estimate->lower - most)) return Room::enough;
  return query->is_met_by(is_upper ? estimate->lower + least : estimate->upper - least) ? Room::unknown
                                                                                        : Room::lacking;
}

}  // namespace assay
