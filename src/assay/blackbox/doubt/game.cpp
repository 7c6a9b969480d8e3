#include "assay/blackbox/doubt/game.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "assay/check/compiled.hpp"
#include "assay/learn/product.hpp"

namespace assay {
namespace {

/// Closer to the bar than this, a computed gain is taken to touch it.
constexpr double rounding = 1e-9;
/// An unbounded reward has no worst case, so one is assumed: this many times the most that is in sight.
constexpr double reward_headroom = 2;
/// A stall is worth more than any such bound, so it is sought wherever it could catch this share of the runs.
constexpr double least_stalling_share = 0.05;

void add_choice(Objective& objective, ChoiceId row, double reward, bool has_rewards) {
  objective.mdp.end_choice();
  objective.model_choice.push_back(row);
  if (has_rewards) objective.reward.push_back(reward);
}

void add_sure_transition(Objective& objective, StateId to) {
  objective.mdp.add_transition(to, 1);
  objective.model_transition.push_back(Objective::no_transition);
}

/// Adds a settled last state, with no payoff yet, and a choice that leads there for each untried input.
Objective with_untried_inputs(const Objective& tried, const Hypothesis& hypothesis) {
  Objective all = tried;
  all.mdp = {};
  all.model_choice.clear();
  all.model_transition.clear();
  all.reward.clear();
  const bool has_rewards = !tried.reward.empty();
  const StateId sink(tried.mdp.state_count());
  for (const StateId state : tried.mdp.states()) {
    std::vector<std::size_t> untried;
    for (const InputId input : hypothesis.inputs()) {
      if (!tried.settled[state] && hypothesis.row(tried.model_state[state], input).is_untried()) {
        untried.push_back(hypothesis.row_index(tried.model_state[state], input));
      }
    }
    for (const ChoiceId choice : tried.mdp.choices(state)) {
      if (!tried.model_choice[choice].exists() && !untried.empty()) continue;
      for (const std::size_t transition : tried.mdp.transitions(choice)) {
        all.mdp.add_transition(tried.mdp.target[transition], tried.mdp.probability[transition]);
        all.model_transition.push_back(tried.model_transition[transition]);
      }
      add_choice(all, tried.model_choice[choice], has_rewards ? tried.reward[choice] : 0, has_rewards);
    }
    for (const std::size_t row : untried) {
      add_sure_transition(all, sink);
      add_choice(all, ChoiceId(row), 0, has_rewards);
    }
    all.mdp.end_state();
  }
  add_sure_transition(all, sink);
  add_choice(all, ChoiceId(), 0, has_rewards);
  all.mdp.end_state();
  all.settled.push_back(true);
  all.payoff.push_back(0);
  all.model_state.emplace_back();
  all.memory.push_back(0);
  return all;
}

double greatest_worth(const Objective& tried, const Query& query) {
  if (std::isfinite(query.greatest_value())) return query.greatest_value();
  double most = std::max(query.threshold()->value, std::numeric_limits<double>::min());
  for (const double value : solve(tried).upper) {
    if (std::isfinite(value)) most = std::max(most, value);
  }
  return reward_headroom * most;
}

std::vector<std::uint32_t> depths(const Objective& objective) {
  std::vector<std::uint32_t> depth(objective.mdp.state_count(), UINT32_MAX);
  std::vector<StateId> queue;
  const auto reach = [&](StateId state, std::uint32_t steps) {
    if (depth[state] != UINT32_MAX) return;
    depth[state] = steps;
    queue.push_back(state);
  };
  for (const Start& start : objective.starts) reach(start.state, 0);
  for (std::size_t at = 0; at < queue.size(); ++at) {
    const StateId state = queue[at];
    for (const ChoiceId choice : objective.mdp.choices(state)) {
      for (const std::size_t transition : objective.mdp.transitions(choice)) {
        reach(objective.mdp.target[transition], depth[state] + 1);
      }
    }
  }
  return depth;
}

bool is_open_dead_end(const Objective& objective, StateId state, const Hypothesis& hypothesis,
                      const Query& query) {
  const StateId own = objective.model_state[state];
  const Automaton& automaton = query.compiled().formula.automaton;
  if (!own.exists() || automaton.states[objective.memory[state]].outlook != Automaton::Outlook::open)
    return false;
  const auto rows = std::span(hypothesis.rows).subspan(own * hypothesis.input_count, hypothesis.input_count);
  return std::ranges::all_of(rows, &Hypothesis::Row::is_disabled);
}

bool gains_by_stalling(const Objective& objective, StateId state, const Query& query) {
  if (objective.settled[state]) return false;
  const bool crosses_upwards = query.direction() == Direction::maximum;
  if (query.is_reward()) return objective.must_settle && crosses_upwards;
  const Automaton& automaton = query.compiled().formula.automaton;
  const auto is_met = [&](const Automaton::Condition& condition) {
    return automaton.horizon || condition.is_met_by(automaton.states[objective.memory[state]].marks);
  };
  return std::ranges::any_of(automaton.accepting, is_met) == crosses_upwards;
}

}  // namespace

Bar::Bar(const Query& query)
    : sign_(query.direction() == Direction::maximum ? 1 : -1),
      height_(sign_ * query.threshold()->value),
      greatest_(query.greatest_value()),
      touching_crosses_(query.is_met_by(query.threshold()->value) == query.is_existential()) {}

bool Bar::is_crossed_by(double gain) const {
  const double slack = rounding * std::abs(height_);
  return touching_crosses_ ? gain >= height_ - slack : gain > height_ + slack;
}

Game::Game(Hypothesis learned, const Alphabet& alphabet, const Query& query,
           std::span<const std::string> /*labels*/)
    : hypothesis(std::move(learned)), bar(query) {
  const Objective tried = objective_on(hypothesis, alphabet, query);
  const double greatest = greatest_worth(tried, query);
  range = bar.gains({0, greatest});
  objective = with_untried_inputs(tried, hypothesis);
  sink = StateId(tried.mdp.state_count());
  objective.payoff[sink] = objective.direction == Direction::maximum ? 0 : greatest;
  solution = solve(objective);
  depth = depths(objective);

  choice_with.resize(mdp().state_count() * hypothesis.input_count);
  for (const StateId state : mdp().states()) {
    for (const ChoiceId choice : mdp().choices(state)) {
      const ChoiceId row = objective.model_choice[choice];
      input.push_back(row.exists() ? hypothesis.input_of(row) : InputId());
      if (row.exists()) choice_with[state * hypothesis.input_count + input.back()] = choice;
    }
    const auto loops = [&](ChoiceId choice) {
      return mdp().transitions(choice).size() == 1 && mdp().target[mdp().first_transition[choice]] == state;
    };
    bool is_stuck = depth[state] > 0;
    for (const ChoiceId choice : mdp().choices(state)) is_stuck = is_stuck && loops(choice);
    is_final.push_back(objective.settled[state] || is_stuck);
    is_dead_end.push_back(is_open_dead_end(objective, state, hypothesis, query));
    is_waiting.push_back(gains_by_stalling(objective, state, query));
  }
}

std::uint32_t Game::greatest_depth() const {
  // The sink, which is last, may be out of reach.
  return std::ranges::max(std::span(depth).first(sink));
}

bool Game::can_wait() const {
  return std::ranges::contains(is_waiting, true);
}

double Game::slack(double gain) const {
  const double gap = std::abs(bar.height() - gain);
  const bool stall_is_infinite = objective.must_settle && can_wait() && !bar.is_crossed_by(gain);
  return stall_is_infinite ? std::min(gap, least_stalling_share * (range.upper - range.lower)) : gap;
}

const Hypothesis::Edge* Game::edge(std::size_t transition) const {
  const std::uint32_t index = objective.model_transition[transition];
  return index == Objective::no_transition ? nullptr : &hypothesis.edges[index];
}

double Game::tries(ChoiceId choice) const {
  const ChoiceId row = objective.model_choice[choice];
  return row.exists() ? static_cast<double>(hypothesis.rows[row].total) : 0;
}

double Game::gain(double objective_value) const {
  const double value = objective.complemented ? 1 - objective_value : objective_value;
  return bar.gain(std::isinf(value) ? range.upper - range.lower : value);
}

double Game::reward(ChoiceId choice) const {
  return objective.reward.empty() ? 0 : bar.gain(objective.reward[choice]);
}

StateId trace(const Game& game, RunView run, std::vector<Move>& moves) {
  moves.clear();
  const auto start = game.hypothesis.find_start(run.initial) - game.hypothesis.starts.data();
  const StateId first = game.objective.starts[start].state;
  StateId state = first;
  for (const Step step : run.steps) {
    if (game.objective.settled[state]) break;
    if (step.output == disabled_output) continue;
    const ChoiceId choice = game.choice(state, step.input);
    std::size_t transition = game.mdp().first_transition[choice];
    while (game.edge(transition)->output != step.output) ++transition;
    state = game.mdp().target[transition];
    moves.push_back({choice, transition, state});
  }
  return first;
}

}  // namespace assay
