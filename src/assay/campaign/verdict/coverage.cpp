#include "assay/campaign/verdict/coverage.hpp"

#include <algorithm>
#include <cmath>

#include "assay/belief/doubt/secrets.hpp"
#include "assay/belief/doubt/what_if.hpp"
#include "assay/stats/betting.hpp"

namespace assay {
namespace {

constexpr std::size_t least_long_runs = 2;

bool ends_in_dead_end(RunView run, std::size_t input_count) {
  const auto is_refused = [](Step step) { return step.output == disabled_output; };
  return run.steps.size() >= input_count && std::ranges::all_of(run.steps.last(input_count), is_refused);
}

}  // namespace

double runs_against_surprise(const Survey& survey, double gain, double evidence) {
  const Game& game = survey.game;
  const double extreme = survey.crosses() ? game.range.lower : game.range.upper;
  const double share = std::max(game.slack(gain) / std::abs(extreme - gain), floors_for(game).of_output);
  return share < 1 ? std::ceil(evidence / -std::log1p(-share)) : 1;
}

Coverage coverage_of(const Survey& survey, double gain, const RunStore& runs, const Terms& terms) {
  const double wanted = runs_against_surprise(survey, gain, evidence_for(terms.confidence));
  Coverage coverage{.missing_runs = std::max(wanted - static_cast<double>(runs.run_count()), 0.0)};
  if (!terms.has_system) return coverage;

  coverage.long_run_steps =
      std::min<std::size_t>({hidden_state_horizon, survey.game.objective.horizon.value_or(UINT32_MAX),
                             terms.run_length.value_or(UINT32_MAX)});
  coverage.missing_long_runs = least_long_runs;
  for (std::size_t run = 0; run < runs.run_count() && coverage.missing_long_runs > 0; ++run) {
    if (runs[run].steps.size() >= coverage.long_run_steps ||
        ends_in_dead_end(runs[run], survey.game.hypothesis.input_count))
      --coverage.missing_long_runs;
  }
  return coverage;
}

}  // namespace assay
