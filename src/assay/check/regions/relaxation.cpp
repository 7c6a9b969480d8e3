#include "assay/check/regions/relaxation.hpp"

#include <algorithm>
#include <cmath>

#include "assay/check/operators.hpp"
#include "assay/mdp/long_run.hpp"

namespace assay {
namespace {

constexpr double relaxed_precision = 1e-5;
/// With a weight that may be this many times smaller than it may be large, values can take very long to
/// steady. Where that is too costly, the box is better halved first.
constexpr double wide_ratio = 4;
constexpr double most_work_while_wide = 300'000;
/// What a solve costs, in passes over the automaton; and the ticks after which values are mostly steady.
constexpr double passes_per_solve = 150;
constexpr double passes_per_tick = 2;
constexpr double ticks_until_steady = 3000;

/// An operator on the automaton for one box. The model's states keep their numbers and the order of their
/// choices.
class Relaxed {
 public:
  /// `kept` is by state, the place of the only choice to keep. Empty keeps them all.
  Relaxed(const ParametricModel& parametric, const Compiled& compiled, Labelling labelling,
          std::span<const ValueRange> ranges, std::span<const std::uint32_t> kept)
      : parametric_(parametric),
        graph_(parametric.model.mdp),
        ranges_(ranges),
        application_{compiled, model_, std::move(labelling)} {
    model_.starts = parametric.model.starts;
    for (const Rewards& rewards : parametric.model.rewards) model_.rewards.push_back({rewards.name});
    if (const auto number = compiled.is_reward() ? reward_structure(compiled, model_) : std::nullopt) {
      functions_ = &parametric.rewards[*number];
      rewards_ = &model_.rewards[*number];
    }
    for (const StateId state : graph_.states()) {
      Indices<ChoiceId> choices = graph_.choices(state);
      if (!kept.empty()) choices = {choices.first + kept[state], choices.first + kept[state] + 1};
      add_state(state, choices);
    }
    for (std::size_t at = 0; at < gates_.size(); ++at) add_gate(Gate(gates_[at]));
    model_.input.resize(model_.mdp.choice_count());
  }

  std::size_t size() const { return model_.mdp.transition_count(); }

  double bound() const {
    const Focus focus{StateSet(model_.mdp.state_count()), true};
    const Event event = scale() < 1 ? Event::failing : Event::holding;
    Bounds bounds = operator_bounds(application_, focus, relaxed_precision, event)[model_.starts[0].state];
    if (event == Event::failing) bounds = {1 - bounds.upper, 1 - bounds.lower};
    return application_.compiled.direction == Direction::maximum ? bounds.upper : bounds.lower;
  }

  /// By state of the model: the place of its best choice. Under a bound on time, the best at the start.
  std::vector<std::uint32_t> best_places() const {
    const std::vector<ChoiceId> best = best_choices();
    std::vector<std::uint32_t> places(graph_.state_count());
    for (const StateId state : graph_.states()) {
      const StateId chooser = chooser_[state];
      if (best[chooser].exists()) places[state] = best[chooser] - model_.mdp.first_choice[chooser];
    }
    return places;
  }

 private:
  /// A state that takes no time: the opponent picks one of `targets`, or else the model one of `choices`.
  struct Gate {
    StateId owner;
    std::vector<StateId> targets;
    Indices<ChoiceId> choices{0, 0};
  };

  /// A threshold of five nines is about the little that is missing, which is this share of the value.
  double scale() const {
    const Compiled& compiled = application_.compiled;
    const double threshold = compiled.threshold->value;
    return compiled.is_reward() || threshold <= 0.5 ? 1 : (1 - threshold) / threshold;
  }

  std::vector<ChoiceId> best_choices() const {
    const Compiled& compiled = application_.compiled;
    const double precision = std::max(relaxed_precision * scale(), fine_precision);
    if (compiled.is_long_run()) {
      return solve_long_run(model_.mdp, long_run_rewards(application_), compiled.direction, precision,
                            model_.exit_rate)
          .best;
    }
    if (!compiled.has_time_bound())
      return solve(reward_problem(application_), precision, Wanted::choices_too).best;
    std::vector<ChoiceId> best(model_.mdp.state_count());
    for (const Phase& phase :
         timed_phases(application_, model_.starts, precision, Event::holding, Wanted::choices_too)) {
      for (const TimedSolution::Switch& one : phase.solution.switches) best[one.state] = one.choice;
    }
    return best;
  }

  double least(FunctionId function) const { return std::max(ranges_[function].lower, 0.0); }
  double room(FunctionId function) const { return std::max(ranges_[function].upper - least(function), 0.0); }
  double favoured(FunctionId function) const {
    return least(function) + (application_.compiled.direction == Direction::maximum ? room(function) : 0);
  }

  StateId gate(Gate gate) {
    gates_.push_back(std::move(gate));
    return StateId(graph_.state_count() + gates_.size() - 1);
  }

  /// A step of a discrete model becomes a stay of mean 1, which leaves the long run as it is.
  void add_state(StateId state, Indices<ChoiceId> choices) {
    chooser_.push_back(state);
    const bool has_rewards = functions_ != nullptr && !functions_->of_state.empty();
    const double reward = has_rewards ? favoured(functions_->of_state[state]) : 0;
    if (!parametric_.model.is_timed() && choices.size() > 1) {
      model_.mdp.add_transition(chooser_.back() = gate({.owner = state, .choices = choices}), 1);
      end_choice(0);
      end_state(1, reward);
    } else if (parametric_.model.is_timed() && parametric_.model.exit_rate[state] > 0) {
      add_rates(state, choices[0], reward);
    } else {
      for (const ChoiceId choice : choices) add_probabilities(state, choice);
      end_state(parametric_.model.is_timed() ? 0 : 1, reward);
    }
  }

  void add_rates(StateId state, ChoiceId choice, double reward) {
    Mdp& mdp = model_.mdp;
    const std::size_t first = mdp.transition_count();
    for (const std::size_t transition : graph_.transitions(choice)) {
      const FunctionId rate = parametric_.rate[transition];
      const StateId target = graph_.target[transition];
      if (least(rate) > 0) mdp.add_transition(target, least(rate));
      if (room(rate) > 0) mdp.add_transition(gate({state, {target, state}}), room(rate));
    }
    if (mdp.transition_count() == first) mdp.add_transition(state, 1);
    const std::span<double> rates = std::span(mdp.probability).subspan(first);
    const double exit_rate = std::ranges::fold_left(rates, 0.0, std::plus());
    for (double& rate : rates) rate /= exit_rate;
    end_choice(0);
    const bool counts_moves = application_.compiled.kind != Compiled::Kind::instantaneous;
    end_state(exit_rate, reward + (counts_moves ? earning_by_moves(state, choice) : 0));
  }

  /// For each unit of time.
  double earning_by_moves(StateId state, ChoiceId choice) const {
    if (functions_ == nullptr || functions_->of_choice.empty()) return 0;
    const FunctionId per_move = functions_->of_choice[choice];
    const Function& function = parametric_.functions[per_move];
    if (function.kind == Function::Kind::quotient && function.right == parametric_.exit_rate[state])
      return favoured(function.left);
    return favoured(per_move) * favoured(parametric_.exit_rate[state]);
  }

  void add_probabilities(StateId state, ChoiceId choice) {
    Gate open{state};
    double rest = 1;
    for (const std::size_t transition : graph_.transitions(choice)) {
      const FunctionId probability = parametric_.probability[transition];
      if (least(probability) > 0) model_.mdp.add_transition(graph_.target[transition], least(probability));
      if (room(probability) > 0 || least(probability) == 0) open.targets.push_back(graph_.target[transition]);
      rest -= least(probability);
    }
    if (rest > 0 && !open.targets.empty()) model_.mdp.add_transition(gate(std::move(open)), rest);
    const bool earns = functions_ != nullptr && !functions_->of_choice.empty();
    end_choice(earns ? favoured(functions_->of_choice[choice]) : 0);
  }

  void add_gate(const Gate& gate) {
    for (const ChoiceId choice : gate.choices) add_probabilities(gate.owner, choice);
    for (const StateId target : gate.targets) {
      model_.mdp.add_transition(target, 1);
      end_choice(0);
    }
    end_state(0, 0);
    for (StateSet& atom : application_.labelling.atoms) atom.push_back(atom[gate.owner]);
  }

  void end_choice(double reward) {
    model_.mdp.end_choice();
    if (rewards_ != nullptr) rewards_->of_choice.push_back(reward);
  }

  void end_state(double exit_rate, double reward) {
    model_.mdp.end_state();
    model_.exit_rate.push_back(exit_rate);
    if (rewards_ != nullptr) rewards_->of_state.push_back(reward);
  }

  const ParametricModel& parametric_;
  const Mdp& graph_;
  std::span<const ValueRange> ranges_;
  Model model_;
  Application application_;
  const RewardFunctions* functions_ = nullptr;
  Rewards* rewards_ = nullptr;
  std::vector<Gate> gates_;
  std::vector<StateId> chooser_;  ///< By state of the model: where its choices are made.
};

bool has_instant_cycle(const Model& model) {
  StateSet instant(model.mdp.state_count());
  for (const StateId state : model.mdp.states()) instant[state] = model.sojourn(state) == 0;
  const Components components = strong_components(model.mdp, instant);
  for (const StateId state : components.states) {
    for (const ChoiceId choice : model.mdp.choices(state)) {
      for (const std::size_t transition : model.mdp.transitions(choice)) {
        if (components.of_state[model.mdp.target[transition]] == components.of_state[state]) return true;
      }
    }
  }
  return false;
}

}  // namespace

Relaxation::Relaxation(const ParametricModel& model, const Compiled& compiled)
    : model_(model),
      compiled_(compiled),
      opposed_(compiled),
      labelling_(apply_operator(compiled, model.model, Untried::ignored).labelling),
      has_instant_cycle_(has_instant_cycle(model.model)) {
  opposed_.direction = opposite(compiled.direction);
}

/// In a cycle that takes no time, an opponent who may take away the way out would stop the clock.
bool Relaxation::is_hopeless(std::span<const ValueRange> ranges, double ticks) const {
  const auto is_wide = [&](FunctionId one) { return ranges[one].upper > wide_ratio * ranges[one].lower; };
  const auto is_unbounded = [&](FunctionId one) { return !std::isfinite(ranges[one].upper); };
  const std::vector<FunctionId>& weights = model_.rate.empty() ? model_.probability : model_.rate;
  const bool is_costly = ticks * static_cast<double>(weights.size()) > most_work_while_wide;
  if (std::ranges::any_of(weights, is_unbounded) || (is_costly && std::ranges::any_of(weights, is_wide)))
    return true;
  const Mdp& mdp = model_.model.mdp;
  for (const StateId state : mdp.states()) {
    if (!has_instant_cycle_ || model_.model.sojourn(state) > 0) continue;
    for (const ChoiceId choice : mdp.choices(state)) {
      for (const std::size_t transition : mdp.transitions(choice)) {
        if (is_wide(weights[transition])) return true;
      }
    }
  }
  return false;
}

/// Where the model's choices pull against the opponent, they are fixed first: any strategy bounds the best.
double Relaxation::bound(std::span<const ValueRange> ranges, Direction extreme, std::size_t& work) const {
  double ticks = 0;
  if (compiled_.has_time_bound()) {
    const TotalBound& time = *compiled_.total_bound;
    for (const FunctionId rate : model_.exit_rate) ticks = std::max(ticks, ranges[rate].upper);
    ticks *= std::isfinite(time.most) ? time.most : time.least;
  }
  if (is_hopeless(ranges, ticks))
    return extreme == Direction::minimum ? 0 : compiled_.is_reward() ? infinity : 1;
  const bool is_opposed = extreme != compiled_.direction;
  std::vector<std::uint32_t> kept;
  if (is_opposed && !model_.model.is_chain)
    kept = Relaxed(model_, compiled_, labelling_, ranges, {}).best_places();
  const Relaxed relaxed(model_, is_opposed ? opposed_ : compiled_, labelling_, ranges, kept);
  const double passes = passes_per_solve + passes_per_tick * std::min(ticks, ticks_until_steady);
  work += (kept.empty() ? 1 : 2) * relaxed.size() * static_cast<std::size_t>(passes);
  return relaxed.bound();
}

}  // namespace assay
