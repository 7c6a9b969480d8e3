#include <algorithm>
#include <cmath>
#include <map>

#include "assay/check/exact_numbers.hpp"
#include "assay/check/operators.hpp"

namespace assay {
namespace {

/// An objective's values in the fractions that the model's text stands for.
class ExactSolver {
 public:
  ExactSolver(const Application& application, const Objective& objective)
      : application_(application),
        objective_(objective),
        mdp_(objective.mdp),
        problem_(property_problem(objective)),
        estimate_(solve(problem_, fine_precision, Wanted::choices_too)),
        numbers_(application, objective) {
    // Such a strategy need not settle, which policy iteration relies on.
    if (is_signed_ && !problem_.horizon && !objective.must_settle) give_up();
  }

  /// By start; nothing for infinity.
  std::vector<std::optional<Rational>> at_starts() {
    if (std::ranges::contains(estimate_.upper, -infinity)) give_up();
    const std::map<StateId, Rational> values = problem_.horizon ? by_induction() : by_policy_iteration();
    std::vector<std::optional<Rational>> found;
    for (const Start& start : objective_.starts) {
      found.push_back(is_infinite(start.state) ? std::nullopt : std::optional(values.at(start.state)));
    }
    return found;
  }

 private:
  bool is_infinite(StateId state) const { return estimate_.lower[state] == infinity; }

  Rational probability(std::size_t transition) const { return numbers_.probability(transition); }

  Rational reward(StateId state, ChoiceId choice) const {
    const bool earns =
        !problem_.reward.empty() && application_.compiled.kind != Compiled::Kind::instantaneous;
    return earns ? numbers_.reward(state, choice) : Rational(0);
  }

  Rational payoff(StateId state) const {
    const bool is_reward = application_.compiled.kind == Compiled::Kind::instantaneous;
    return is_reward ? numbers_.state_reward(state) : Rational(problem_.payoff[state]);
  }

  void charge(const Rational& number) {
    effort_.spend(operation_cost(number));
    if (effort_.is_exhausted()) give_up();
  }

  [[noreturn]] void give_up() const { refuse_as_too_close(application_); }

  /// By time: the states that a path can then be in.
  std::vector<std::vector<StateId>> layers() {
    // Each step takes an operation to list, and another to solve.
    if (*problem_.horizon > effort_.limit / 2) give_up();
    std::vector<std::vector<StateId>> layers(1);
    for (const Start& start : objective_.starts) layers[0].push_back(start.state);
    while (layers.size() <= *problem_.horizon) {
      std::vector<StateId> next;
      for (const StateId state : layers.back()) {
        for (const ChoiceId choice : mdp_.choices(state)) {
          for (const std::size_t transition : mdp_.transitions(choice))
            next.push_back(mdp_.target[transition]);
        }
      }
      effort_.spend(next.size());
      if (effort_.is_exhausted()) give_up();
      std::ranges::sort(next);
      layers.emplace_back(next.begin(), std::unique(next.begin(), next.end()));
    }
    return layers;
  }

  Rational best_step(StateId state, const std::map<StateId, Rational>& later) {
    std::optional<Rational> best;
    for (const ChoiceId choice : mdp_.choices(state)) {
      Rational sum = 0;
      Rational weight = 0;
      for (const std::size_t transition : mdp_.transitions(choice)) {
        const Rational chance = probability(transition);
        charge(sum += chance * later.at(mdp_.target[transition]));
        weight += chance;
      }
      sum = sum / weight + reward(state, choice);
      if (!best || is_better(problem_.direction, sum, *best)) best = std::move(sum);
    }
    return *best;
  }

  std::map<StateId, Rational> by_induction() {
    std::vector<std::vector<StateId>> ahead = layers();
    std::map<StateId, Rational> values;
    for (const StateId state : ahead.back()) values[state] = payoff(state);
    for (ahead.pop_back(); !ahead.empty(); ahead.pop_back()) {
      std::map<StateId, Rational> earlier;
      for (const StateId state : ahead.back()) earlier[state] = best_step(state, values);
      values = std::move(earlier);
    }
    return values;
  }

  bool is_known(StateId state) const { return estimate_.lower[state] == estimate_.upper[state]; }

  /// Whether the bounds leave it possible that the choice is optimal.
  bool is_candidate(StateId state, ChoiceId choice) const {
    if (is_signed_) {
      for (const std::size_t transition : mdp_.transitions(choice)) {
        if (is_infinite(mdp_.target[transition])) return false;
      }
      return true;
    }
    MeanBounds mean;
    for (const std::size_t transition : mdp_.transitions(choice)) {
      const StateId target = mdp_.target[transition];
      mean.add(mdp_.probability[transition], estimate_.lower[target], estimate_.upper[target]);
    }
    const Bounds bounds = mean.with_reward(problem_.reward_of(choice));
    return choice == estimate_.best[state] ||
           (bounds.lower < infinity && bounds.upper >= estimate_.lower[state] &&
            bounds.lower <= estimate_.upper[state]);
  }

  /// The states with unknown values that candidates can lead to, and their numbers in that list.
  std::vector<StateId> relevant_states(std::vector<StateId>& number) const {
    std::vector<StateId> states;
    const auto visit = [&](StateId state) {
      if (is_known(state) || number[state].exists()) return;
      number[state] = StateId(states.size());
      states.push_back(state);
    };
    for (const Start& start : objective_.starts) visit(start.state);
    for (std::size_t at = 0; at < states.size(); ++at) {
      for (const ChoiceId choice : mdp_.choices(states[at])) {
        if (!is_candidate(states[at], choice)) continue;
        for (const std::size_t transition : mdp_.transitions(choice)) visit(mdp_.target[transition]);
      }
    }
    return states;
  }

  /// The rounded solution's strategy settles for certain, and strict improvements keep it so.
  std::map<StateId, Rational> by_policy_iteration() {
    std::vector<StateId> number(mdp_.state_count());
    const std::vector<StateId> states = relevant_states(number);
    Mdp graph;
    EquationsIn<Rational> equations{.graph = graph, .direction = problem_.direction};
    std::vector<ChoiceId> policy;
    for (const StateId state : states) {
      for (const ChoiceId choice : mdp_.choices(state)) {
        if (!is_candidate(state, choice)) continue;
        if (choice == estimate_.best[state]) policy.emplace_back(graph.choice_count());
        Rational& gain = equations.gain.emplace_back(reward(state, choice));
        for (const std::size_t transition : mdp_.transitions(choice)) {
          const StateId target = mdp_.target[transition];
          charge(equations.probability.emplace_back(probability(transition)));
          graph.add_transition(is_known(target) ? StateId(states.size()) : number[target], 1);
          if (is_known(target)) gain += equations.probability.back() * Rational(estimate_.lower[target]);
        }
        graph.end_choice();
      }
      graph.end_state();
    }
    graph.end_state();
    const auto solved =
        iterate_policy(equations, policy, ChoiceSet(graph.choice_count(), true), Rational(0), effort_);
    if (!solved) give_up();
    std::map<StateId, Rational> values;
    for (const auto& [state, chance] : objective_.starts) {
      if (!is_infinite(state))
        values[state] = is_known(state) ? Rational(estimate_.lower[state]) : (*solved)[number[state]];
    }
    return values;
  }

  const Application& application_;
  const Objective& objective_;
  const Mdp& mdp_;
  Problem problem_;
  Solution estimate_;
  ExactNumbers numbers_;
  bool is_signed_ = problem_.is_signed();
  Effort effort_{max_exact_operations};
};

std::optional<Rational> mean_of(const std::vector<std::optional<Rational>>& values,
                                const std::vector<Start>& starts) {
  Rational sum = 0;
  Rational weight = 0;
  for (std::size_t at = 0; at < starts.size(); ++at) {
    if (!values[at]) return std::nullopt;
    sum += *values[at] * shortest_decimal(starts[at].probability);
    weight += shortest_decimal(starts[at].probability);
  }
  return Rational(sum / weight);
}

}  // namespace

ExactNumbers::ExactNumbers(const Application& application, const Objective& product)
    : application_(application), product_(product) {
  if (!application.compiled.is_reward()) return;
  structure_ = reward_structure(application.compiled, application.model);
  rewards_.emplace(application.compiled, application.model);
}

Rational ExactNumbers::probability(std::size_t transition) const {
  const std::uint32_t origin = product_.model_transition[transition];
  return origin == Objective::no_transition ? Rational(1) : exact_probability(application_.model, origin);
}

Rational ExactNumbers::sojourn(StateId state) const {
  return exact_sojourn(application_.model, product_.model_state[state]);
}

Rational ExactNumbers::state_reward(StateId state) const {
  const StateId origin = product_.model_state[state];
  if (!rewards_) return application_.labelling.atoms[0][origin] ? 1 : 0;
  if (structure_) return exact_state_reward(application_.model, *structure_, origin);
  return shortest_decimal(rewards_->of_state(origin));
}

Rational ExactNumbers::reward(StateId state, ChoiceId choice) const {
  if (product_.settled[state]) return 0;
  Rational sum = state_reward(state) * sojourn(state);
  const ChoiceId origin = product_.model_choice[choice];
  if (!rewards_ || !origin.exists()) return sum;
  return sum + (structure_ ? exact_choice_reward(application_.model, *structure_, origin)
                           : shortest_decimal(rewards_->of_choice(origin)));
}

void refuse_as_too_close(const Application& application) {
  throw TooClose(application.compiled.node->where,
                 "this value is too close to what it is compared with to tell by rounded arithmetic, and " +
                     std::string(application.compiled.has_time_bound() ? "a bound on time allows no"
                                                                       : "the model is too large for") +
                     " exact arithmetic: ask for the value with =?, or move the threshold");
}

namespace {

/// Such values are seldom fractions, unless the graph or a bound of 0 gives them.
std::vector<std::optional<Rational>> exact_timed(const Application& application, const Focus& focus) {
  const Enclosure bounds = operator_bounds(application, {focus.states}, fine_precision);
  std::vector<std::optional<Rational>> values;
  for (const auto& [state, chance] : starts_of(application.model, focus)) {
    if (bounds.lower[state] != bounds.upper[state]) refuse_as_too_close(application);
    values.emplace_back(shortest_decimal(bounds.lower[state]));
  }
  return values;
}

}  // namespace

std::vector<ExactValue> exact_values(const Application& application, const Focus& focus) {
  const std::vector<Start> starts = starts_of(application.model, focus);
  std::vector<std::optional<Rational>> values;
  if (application.compiled.has_time_bound()) {
    values = exact_timed(application, focus);
  } else if (application.compiled.is_long_run()) {
    values = exact_long_run(application, explore_product(application, starts));
  } else {
    const Objective objective = make_objective(application, starts);
    values = ExactSolver(application, objective).at_starts();
  }
  if (focus.is_pooled) std::ranges::fill(values, mean_of(values, starts));
  const Expr& threshold = application.compiled.node->details->threshold;
  const std::optional<Rational> limit = threshold ? exact_constant(threshold) : std::nullopt;
  std::vector<ExactValue> exact;
  for (const std::optional<Rational>& value : values) {
    const int side = value && limit ? Rational(*value - *limit).sign() : int{!value} - int{!limit};
    exact.push_back({value ? static_cast<double>(*value) : infinity, side});
  }
  return exact;
}

}  // namespace assay
