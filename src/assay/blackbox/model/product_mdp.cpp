#include "assay/blackbox/model/product_mdp.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/model/play.hpp"
#include "assay/check/compiled.hpp"
#include "assay/learn/product.hpp"
#include "assay/mdp/occupancy.hpp"

namespace assay::blackbox {
namespace {

/// `possible`, with a stand-in for an infinite end. It leaves room for one step at the end of its range.
Bounds finite_worth(Bounds possible, const Objective& objective, const Query& query,
                    const Alphabet& alphabet) {
  if (std::isfinite(possible.upper - possible.lower)) return possible;
  double least = std::min(query.threshold()->value, 0.0);
  double most =
      std::max(query.threshold()->value, possible.lower < 0 ? 0 : std::numeric_limits<double>::min());
  for (const double value : solve(objective).upper) {
    if (!std::isfinite(value)) continue;
    least = std::min(least, value);
    most = std::max(most, value);
  }
  Bounds step;
  for (const std::size_t measure : query.rewards().among(alphabet.measures)) {
    step.lower += std::min(alphabet.measures[measure].low, 0.0);
    step.upper += std::max(alphabet.measures[measure].high, 0.0);
  }
  return {
      std::isfinite(possible.lower) ? possible.lower : std::min(reward_headroom * least, least + step.lower),
      std::isfinite(possible.upper) ? possible.upper : std::max(reward_headroom * most, most + step.upper)};
}

StateId add_sink(Objective& objective, double payoff) {
  const StateId sink(objective.mdp.state_count());
  objective.add_sure_choice(sink);
  objective.mdp.end_state();
  objective.model_state.emplace_back();
  objective.memory.push_back(0);
  objective.settled.push_back(true);
  objective.payoff.push_back(payoff);
  if (!objective.reward.empty()) objective.reward.push_back(0);
  return sink;
}

void lead_deaths_to(StateId end, OutputId death, const Hypothesis& hypothesis, Objective& objective) {
  for (std::size_t transition = 0; transition < objective.mdp.transition_count(); ++transition) {
    const std::uint32_t edge = objective.model_transition[transition];
    if (edge != Objective::no_transition && hypothesis.edges[edge].output == death)
      objective.mdp.target[transition] = end;
  }
  for (std::size_t start = 0; start < hypothesis.starts.size(); ++start) {
    if (hypothesis.starts[start].output == death) objective.starts[start].state = end;
  }
}

bool is_open_dead_end(const ProductMdp& product, StateId state, const Query& query) {
  const StateId own = product.objective.model_state[state];
  const Automaton& automaton = query.compiled().formula.automaton;
  if (!own.exists() || automaton.states[product.objective.memory[state]].outlook != Automaton::Outlook::open)
    return false;
  const std::size_t inputs = product.hypothesis.input_count;
  return std::ranges::all_of(std::span(product.hypothesis.rows).subspan(own * inputs, inputs),
                             &Hypothesis::Row::is_disabled);
}

}  // namespace

ProductMdp::ProductMdp(const Hypothesis& learned, const Alphabet& alphabet, const Query& query)
    : ProductMdp(learned, alphabet, query, objective_on(learned, alphabet, query, untried_for(query))) {}

ProductMdp::ProductMdp(Hypothesis learned, const Alphabet& alphabet, const Query& query, Objective on_learned)
    : hypothesis(std::move(learned)), scale(query, alphabet.measures), objective(std::move(on_learned)) {
  const Bounds worth = finite_worth(scale.gains(scale.range()), objective, query, alphabet);
  range = scale.gains(worth);
  const bool maximises = objective.direction == Direction::maximum;
  const double losing = maximises ? worth.lower : worth.upper;
  for (const StateId state : mdp().states()) {
    if (!objective.model_state[state].exists()) objective.payoff[state] = losing;
  }
  sink = add_sink(objective, losing);
  if (const OutputId death = alphabet.outputs.find(death_output); death.exists())
    lead_deaths_to(query.is_existential() ? sink : add_sink(objective, maximises ? worth.upper : worth.lower),
                   death, hypothesis, objective);

  depth = distances(mdp(), objective.starts);
  const auto shown = [&](std::size_t choice) {
    const Hypothesis::Edge* const first = edge(mdp().first_transition[choice]);
    return first == nullptr ? OutputId() : first->output;
  };
  choice_with.resize(mdp().state_count() * hypothesis.input_count);
  for (const StateId state : mdp().states()) {
    bool is_stuck = depth[state] > 0;
    for (const ChoiceId choice : mdp().choices(state)) {
      const ChoiceId row = objective.model_choice[choice];
      input.push_back(row.exists() ? hypothesis.input_of(row) : InputId());
      if (row.exists()) choice_with[state * hypothesis.input_count + input.back()] = choice;
      reward.push_back(objective.reward.empty() ? 0 : scale.gain(objective.reward[choice]));
      is_stuck = is_stuck && mdp().transitions(choice).size() == 1 &&
                 mdp().target[mdp().first_transition[choice]] == state &&
                 shown(choice) == shown(mdp().first_choice[state]);
    }
    payoff.push_back(gain(objective.payoff[state]));
    is_final.push_back(objective.settled[state] || is_stuck);
    is_dead_end.push_back(is_open_dead_end(*this, state, query));
    is_waiting.push_back(!objective.settled[state] && gains_by_waiting(query, objective.memory[state]));
    if (depth[state] != UINT32_MAX) greatest_depth = std::max(greatest_depth, depth[state]);
  }
  best = solve(objective);
  values = values_of(*this, best, mdp());
  best_gain = values.after_reset(objective.starts);
}

bool ProductMdp::can_wait() const {
  return std::ranges::contains(is_waiting, true);
}

double ProductMdp::slack(double gain) const {
  const double gap = std::abs(scale.threshold() - gain);
  const bool stall_is_infinite = objective.must_settle && can_wait() && !scale.is_crossed_by(gain);
  return stall_is_infinite ? std::min(gap, least_stalling_share * span()) : gap;
}

double ProductMdp::output_floor() const {
  const double above = (scale.threshold() - range.lower) / span();
  if (!(above > 0 && above < 1)) return rarest_output;
  // A floor above the threshold itself would assume the verdict.
  return objective.horizon ? 0 : std::min({rarest_output, above / 2, (1 - above) / 2});
}

double ProductMdp::runs_against_surprise(double gain, double evidence) const {
  const double extreme = crosses() ? range.lower : range.upper;
  const double share = std::max(slack(gain) / std::abs(extreme - gain), output_floor());
  return share < 1 ? std::ceil(evidence / -std::log1p(-share)) : 1;
}

const Hypothesis::Edge* ProductMdp::edge(std::size_t transition) const {
  const std::uint32_t index = objective.model_transition[transition];
  return index == Objective::no_transition ? nullptr : &hypothesis.edges[index];
}

double ProductMdp::tries(ChoiceId choice) const {
  const ChoiceId row = objective.model_choice[choice];
  return row.exists() ? static_cast<double>(hypothesis.rows[row].total) : 0;
}

double ProductMdp::gain(double objective_value) const {
  const double value = objective.complemented ? 1 - objective_value : objective_value;
  const Bounds worth = scale.gains(range);
  return scale.gain(!std::isinf(value) ? value : value > 0 ? worth.upper : worth.lower);
}

std::uint32_t ProductMdp::transition(ChoiceId choice, OutputId output) const {
  for (const std::size_t at : mdp().transitions(choice)) {
    if (const Hypothesis::Edge* const shown = edge(at); shown != nullptr && shown->output == output)
      return static_cast<std::uint32_t>(at);
  }
  return Objective::no_transition;
}

Paths::Paths(const ProductMdp& product, const RunStore& runs) {
  moves_.reserve(runs.step_count() - runs.run_count());
  for (std::size_t run = 0; run < runs.run_count(); ++run) add(product, runs[run]);
}

Paths::Paths(const ProductMdp& product, const RunStore& runs, std::span<const std::uint32_t> taken) {
  moves_.reserve(runs.step_count() - runs.run_count());
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    std::size_t position = runs.position(run);
    StateId state = product.objective.starts[starts_.emplace_back(taken[position])].state;
    for (const Step step : runs[run].steps) {
      ++position;
      if (product.objective.settled[state]) break;
      if (step.output == disabled_output) continue;
      const ChoiceId choice = product.choice(state, step.input);
      const std::uint32_t transition =
          product.mdp().first_transition[choice] + taken[position] -
          product.hypothesis.rows[product.objective.model_choice[choice]].first_edge;
      moves_.push_back({std::exchange(state, product.mdp().target[transition]), choice, transition});
    }
    first_.push_back(static_cast<std::uint32_t>(moves_.size()));
  }
}

void Paths::add(const ProductMdp& product, RunView run) {
  const Hypothesis::Edge* const start = product.hypothesis.find_start(run.initial);
  if (start == nullptr) return;
  starts_.push_back(static_cast<std::uint32_t>(start - product.hypothesis.starts.data()));
  StateId state = product.objective.starts[starts_.back()].state;
  for (const Step step : run.steps) {
    if (product.objective.settled[state]) break;
    if (step.output == disabled_output) continue;
    const ChoiceId choice = product.choice(state, step.input);
    const std::uint32_t transition =
        choice.exists() ? product.transition(choice, step.output) : Objective::no_transition;
    if (transition == Objective::no_transition) break;
    moves_.push_back({std::exchange(state, product.mdp().target[transition]), choice, transition});
  }
  first_.push_back(static_cast<std::uint32_t>(moves_.size()));
}

}  // namespace assay::blackbox
