#include "assay/blackbox/coverage.hpp"

#include <algorithm>
#include <cmath>

#include "assay/blackbox/doubt/secrets.hpp"
#include "assay/blackbox/doubt/survival.hpp"
#include "assay/blackbox/doubt/what_if.hpp"
#include "assay/stats/betting.hpp"

namespace assay {
namespace {

constexpr std::size_t least_long_runs = 2;

bool lasts(RunView run, const Game& game, const Survival& survival, std::vector<Move>& moves) {
  if (run.steps.size() < survival.steps()) return false;
  trace(game, run, moves);
  const auto is_alive = [&](const Move& move) { return survival.is_alive(move.to); };
  return std::ranges::count_if(moves, is_alive) >= survival.steps();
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

  const Game& game = survey.game;
  const Survival survival(
      game, std::min<std::size_t>({hidden_state_horizon, game.objective.horizon.value_or(UINT32_MAX),
                                   terms.run_length.value_or(UINT32_MAX)}));
  coverage.long_run_steps = survival.steps();
  coverage.missing_long_runs = least_long_runs;
  std::vector<Move> moves;
  for (std::size_t run = 0; run < runs.run_count() && coverage.missing_long_runs > 0; ++run) {
    if (lasts(runs[run], game, survival, moves)) --coverage.missing_long_runs;
  }
  return coverage;
}

}  // namespace assay
