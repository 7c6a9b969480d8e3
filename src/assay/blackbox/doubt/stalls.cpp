#include "assay/blackbox/doubt/stalls.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

namespace assay {
namespace {

/// A stall is this many times as long as the longest wait that ended.
constexpr std::size_t stall_factor = 2;
constexpr std::size_t least_stall = 20;
/// Fewer say too little of how long a wait may be.
constexpr std::size_t least_ended_waits = 10;
/// After a trigger, waits end at no more than this share of the usual rate.
constexpr double stalled_rate = 1.0 / 3;
/// Beyond allowing for the number of triggers. A needless split costs steps, never a wrong verdict.
constexpr double trigger_evidence = 1;

/// The moves of a run from one progress to the next.
struct Wait {
  std::size_t run = 0;
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t steps = 0;  ///< Those of them that the formula spent waiting.
  enum class End { progress, given_up, cut_off } end = End::cut_off;
};

/// In order, without the steps after the model has given a run up.
struct Waits {
  Waits(const Survey& survey, const RunStore& runs);

  std::vector<Wait> all;
  std::size_t ended = 0;
  std::size_t ended_steps = 0;
  std::size_t longest_ended = 0;
};

Waits::Waits(const Survey& survey, const RunStore& runs) {
  const Game& game = survey.game;
  if (!game.can_wait()) return;
  const auto is_given_up = [&](StateId state) { return survey.prospects.at(0)[state] == game.range.upper; };
  // A formula that needs several things in turn, again and again, never stops waiting. The last state is the
  // sink.
  const bool always_waits = std::ranges::count(game.is_waiting, false) == 1;
  const auto is_progress = [&](StateId from, StateId to) {
    return !game.is_waiting[to] || (game.is_final[to] && !is_given_up(to)) ||
           (always_waits && game.objective.memory[to] != game.objective.memory[from]);
  };
  std::vector<Move> moves;
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    StateId state = trace(game, runs[run], moves);
    Wait wait{run};
    while (wait.last < moves.size() && !is_given_up(state) && !game.is_final[state]) {
      const StateId before = std::exchange(state, moves[wait.last++].to);
      if (!game.is_waiting[before]) continue;
      ++wait.steps;
      if (!is_progress(before, state)) continue;
      wait.end = Wait::End::progress;
      ++ended;
      ended_steps += wait.steps;
      longest_ended = std::max(longest_ended, wait.steps);
      all.push_back(std::exchange(wait, {run, wait.last, wait.last}));
    }
    wait.end = is_given_up(state) ? Wait::End::given_up : Wait::End::cut_off;
    if (wait.steps > 0) all.push_back(wait);
  }
}

/// What was left of the waits in which one step followed certain inputs.
struct Remainders {
  const Wait* latest = nullptr;
  double steps = 0;
  double ends = 0;

  /// Poisson's log-likelihood ratio for their ending at a far lower rate than usual.
  double surprise(double usual_rate) const {
    const double expected = usual_rate * steps;
    if (ends >= stalled_rate * expected) return 0;
    return expected - ends - (ends > 0 ? ends * std::log(expected / ends) : 0);
  }
};

/// Numbers the distinct steps of a game.
struct StepNumbers {
  explicit StepNumbers(const Game& game) : of_transition(game.mdp().transition_count()) {
    for (const ChoiceId choice : Indices<ChoiceId>{0, game.mdp().choice_count()}) {
      for (const std::size_t transition : game.mdp().transitions(choice)) {
        const Hypothesis::Edge* const edge = game.edge(transition);
        if (edge == nullptr) continue;
        of_transition[transition] =
            of_step.try_emplace({game.input[choice], edge->output}, of_step.size()).first->second;
      }
    }
  }

  std::map<Step, std::size_t> of_step;
  std::vector<std::size_t> of_transition;
};

}  // namespace

Waiting waiting_in(const Survey& survey, const RunStore& runs) {
  const Waits waits(survey, runs);
  const std::size_t stall = std::max(stall_factor * waits.longest_ended, least_stall);
  const auto is_stall = [&](const Wait& wait) {
    return wait.end == Wait::End::cut_off && wait.steps >= stall;
  };
  return {waits.longest_ended, waits.ended >= least_ended_waits && std::ranges::any_of(waits.all, is_stall)};
}

std::optional<Trigger> stall_trigger(const Survey& survey, const RunStore& runs) {
  const Waits waits(survey, runs);
  if (waits.ended < least_ended_waits) return std::nullopt;
  const Histories& histories = survey.counts.histories();
  const StepNumbers numbers(survey.game);
  const std::size_t width = numbers.of_step.size();
  std::vector<Remainders> remainders(histories.size() * width);
  std::vector<Move> moves;
  HistoryId history;
  StateId state;
  for (const Wait& wait : waits.all) {
    if (wait.first == 0) {
      state = trace(survey.game, runs[wait.run], moves);
      history = Histories::empty;
    }
    std::size_t steps_left = wait.steps;
    for (std::size_t at = wait.first; at < wait.last; ++at) {
      if (survey.game.is_waiting[std::exchange(state, moves[at].to)]) --steps_left;
      for (HistoryId part = history; part.exists(); part = histories.shortened(part)) {
        Remainders& those = remainders[part * width + numbers.of_transition[moves[at].transition]];
        if (std::exchange(those.latest, &wait) == &wait) continue;
        those.steps += static_cast<double>(steps_left);
        those.ends += wait.end == Wait::End::progress ? 1 : 0;
      }
      history = histories.after(history, survey.game.input[moves[at].choice]);
    }
  }

  const double usual_rate = static_cast<double>(waits.ended) / static_cast<double>(waits.ended_steps);
  std::optional<Trigger> trigger;
  double most = trigger_evidence + std::log(static_cast<double>(remainders.size()));
  for (const HistoryId before : histories.ids()) {
    for (const auto& [step, number] : numbers.of_step) {
      const double surprise = remainders[before * width + number].surprise(usual_rate);
      if (surprise <= most) continue;
      most = surprise;
      trigger = Trigger{before, step};
    }
  }
  return trigger;
}

}  // namespace assay
