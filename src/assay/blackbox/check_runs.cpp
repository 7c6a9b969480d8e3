#include "assay/blackbox/check_runs.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/blackbox/doubt/rest.hpp"
#include "assay/blackbox/doubt/secrets.hpp"

namespace assay {
namespace {

/// The most of its wealth that a bet puts at risk, so that one run cannot ruin a test.
constexpr double greatest_risk = 0.8;

/// No number of runs shows that all of them gain the most, so the bar then drops by the floor.
double bar_for_bets(const Game& game) {
  const double span = game.range.upper - game.range.lower;
  return game.bar.height() < game.range.upper ? game.bar.height()
                                              : game.range.upper - floors_for(game).of_output * span;
}

/// Nor that all of them gain the least.
double bar_for_staying(const Game& game) {
  const double span = game.range.upper - game.range.lower;
  return game.bar.height() > game.range.lower ? game.bar.height()
                                              : game.range.lower + floors_for(game).of_output * span;
}

bool wins_by_waiting(const Game& game) {
  return !game.objective.horizon && game.objective.direction == Direction::minimum &&
         !game.objective.must_settle;
}

double stake_risking(double share, double loss) {
  return share / std::max(loss, 1e-6);
}

std::vector<Excess> as_outcomes(const std::map<double, double>& weights) {
  std::vector<Excess> outcomes;
  outcomes.reserve(weights.size());
  for (const auto& [amount, weight] : weights) outcomes.push_back({amount, weight});
  return outcomes;
}

bool could_make(const Strategy& strategy, RunView run) {
  MemoryId memory = strategy.after_reset(run.initial);
  std::uint32_t time = 0;
  for (const Step step : run.steps) {
    if (step.output == disabled_output) continue;
    if (!memory.exists() || !std::ranges::contains(strategy.inputs_at(memory, time++), step.input))
      return false;
    memory = strategy.after(memory, step);
  }
  return true;
}

struct Ending {
  double gain = 0;  ///< With what the model expects of the rest.
  bool is_over = false;
  std::size_t steps_after = 0;  ///< After it was over.
};

/// `shown` are the gains that the outputs allow.
Ending ending_of(const Survey& survey, RunView run, Bounds shown, std::vector<Move>& moves) {
  const Game& game = survey.game;
  StateId state = trace(game, run, moves);
  moves.resize(std::min<std::size_t>(moves.size(), game.objective.horizon.value_or(UINT32_MAX)));
  Ending ending;
  std::size_t steps_going = 0;
  for (std::size_t time = 0; time < moves.size(); ++time) {
    if (!is_over(game, survey.prospects, state, time)) steps_going = time + 1;
    ending.gain += game.reward(moves[time].choice);
    state = moves[time].to;
  }
  ending.gain = std::clamp(ending.gain + survey.prospects.at(moves.size())[state], shown.lower, shown.upper);
  ending.is_over = is_over(game, survey.prospects, state, moves.size());
  const auto refused = std::ranges::count(run.steps, disabled_output, &Step::output);
  ending.steps_after = run.steps.size() - refused - steps_going;
  return ending;
}

}  // namespace

CheckRuns::CheckRuns(const Query& query, const Alphabet& alphabet)
    : alphabet_(alphabet), bar_(query), monitor_(query) {}

Bounds CheckRuns::judge(RunView run) {
  monitor_.reset(alphabet_.outputs[run.initial]);
  std::vector<InputId> refused;
  for (const Step step : run.steps) {
    if (monitor_.is_decided()) break;
    if (step.output != disabled_output) {
      monitor_.step(alphabet_.inputs[step.input], alphabet_.outputs[step.output]);
      refused.clear();
    } else if (!std::ranges::contains(refused, step.input)) {
      refused.push_back(step.input);
    }
  }
  if (!refused.empty() && refused.size() == alphabet_.inputs.size()) monitor_.halt();
  return bar_.gains(monitor_.value());
}

void CheckRuns::add(std::size_t index, RunView run, double stake, double expected) {
  const Bounds gain = judge(run);
  runs_.push_back({index, stake, gain, expected});
  // Without a least gain no stake is safe, and nothing can be shown without the model.
  if (std::isfinite(bar_.range().lower)) witnessed_.settle(stake, gain.lower - bar_.height());
}

std::optional<std::size_t> CheckRuns::best_run(const Strategy& strategy, const RunStore& runs) const {
  std::optional<std::size_t> best;
  std::pair<double, std::ptrdiff_t> best_merit(bar_.range().lower, 0);
  for (const Checked& run : runs_) {
    if (!run.index) continue;
    const std::pair merit(run.gain.lower, -std::ssize(runs[*run.index].steps));
    if (merit > best_merit && could_make(strategy, runs[*run.index])) {
      best = run.index;
      best_merit = merit;
    }
  }
  return best;
}

void CheckRuns::forfeit(double stake) {
  runs_.push_back({.stake = stake, .gain = bar_.range()});
  witnessed_.settle(stake, bar_.range().lower - bar_.height());
}

bool CheckRuns::outputs_cross() const {
  double excess = 0;
  for (std::size_t at = first_recent(); at < runs_.size(); ++at)
    excess += runs_[at].gain.lower - bar_.height();
  return excess > 0;
}

ModelReading CheckRuns::read_crossing(const Survey& survey, const Solution& policy, const RunStore& runs,
                                      std::optional<std::uint32_t> run_length) const {
  const Game& game = survey.game;
  const double bar = bar_for_bets(game);
  const Rest rest(game, policy, survey.prospects);
  ModelReading reading;
  std::vector<Move> moves;
  for (const Checked& run : runs_) {
    const Ending ending =
        run.is_open() ? ending_of(survey, runs[*run.index], run.gain, moves) : Ending{run.gain.lower};
    // Where no gain is the least, a stand-in takes its place, unless the run has shown less than that.
    const double stand_in =
        std::isfinite(run.gain.upper) ? std::min(game.range.lower, run.gain.upper) : game.range.lower;
    const double shown = std::isfinite(run.gain.lower) ? run.gain.lower : stand_in;
    // A run that the model expected to end, but that did not, counts against the crossing. Where waiting
    // wins, it was rather an earlier model that ended it too soon, and it proves nothing.
    const double unfinished = wins_by_waiting(game) ? std::min(ending.gain, bar) : shown;
    const double gain = std::max(ending.is_over ? ending.gain : unfinished, shown);
    reading.gains.push_back(gain);
    reading.crossing.settle(run.stake, gain - bar);
    reading.needs_model = reading.needs_model || gain > shown;
    if (ending.is_over && gain > shown) {
      const std::size_t resting = rest.steps_in(runs[*run.index], moves);
      reading.steps_lingered += resting;
      if (ending.steps_after >= brief_lingering_steps || runs[*run.index].steps.size() == run_length)
        ++reading.runs_lingered;
      reading.longest_linger = std::max(reading.longest_linger, resting);
    }
  }
  return reading;
}

double CheckRuns::evidence_of_staying(const Survey& survey, const RunStore& runs,
                                      std::uint32_t expected_length,
                                      std::optional<std::uint32_t> run_length) const {
  const Game& game = survey.game;
  const double bar = bar_for_staying(game);
  // A strategy that was thought much weaker than today's best says nothing about today's.
  const double comparable = survey.prospects.total() - (bar_.height() - survey.prospects.total()) / 2;
  std::map<double, double> shortfalls;
  std::vector<Move> moves;
  for (const Checked& run : runs_) {
    if (!run.index || run.expected < comparable) continue;
    // A model that took waiting for a win ended its runs early, and today's would only vouch for itself.
    if (wins_by_waiting(game) && bar_.is_crossed_by(run.expected)) continue;
    const RunView view = runs[*run.index];
    const Ending ending = run.is_open() ? ending_of(survey, view, run.gain, moves) : Ending{run.gain.lower};
    // One that ended at once has only the model's word to give.
    if (run.is_open() && !ending.is_over && moves.empty()) continue;
    // A run that the model expected to end, but that did not, may have gained the most.
    // So may one that was cut off while the formula was waiting, since it may have been stuck.
    const bool is_cut_off = view.steps.size() == run_length;
    const bool is_waiting = run.is_open() && !ending.is_over && game.is_waiting[moves.back().to];
    const bool may_be_stuck = is_waiting && (is_cut_off || wins_by_waiting(game));
    const bool is_excused =
        ending.is_over || (!may_be_stuck && (is_cut_off || view.steps.size() < expected_length));
    ++shortfalls[bar - (is_excused ? ending.gain
                                   : std::max(ending.gain, std::min(run.gain.upper, game.range.upper)))];
  }
  return best_bet(as_outcomes(shortfalls), stake_risking(1, game.range.upper - bar)).growth;
}

Bet CheckRuns::next_bet(const Game& game, const ModelReading& reading, Forecast forecast) const {
  const double bar = bar_for_bets(game);
  const auto [least, most] = game.range;
  const double hope = std::clamp((forecast.gain - least) / (most - least), 0.0, 1.0);
  std::map<double, double> weights;
  weights[least - bar] += (1 - hope) * forecast.weight;
  weights[most - bar] += hope * forecast.weight;
  const bool by_outputs = outputs_cross();
  for (std::size_t at = first_recent(); at < reading.gains.size(); ++at) {
    ++weights[(by_outputs ? runs_[at].gain.lower : reading.gains[at]) - bar];
  }
  Bet bet = best_bet(as_outcomes(weights), stake_risking(greatest_risk, bar - least));

  bet.growth /= forecast.weight + static_cast<double>(runs_.size() - first_recent());
  return bet;
}

}  // namespace assay
