#include <algorithm>
#include <cmath>

#include "assay/base/stopping.hpp"
#include "assay/mdp/gain/recurrent.hpp"

namespace assay {
namespace {

/// Inside end components, a potential leaves this share of the greatest cost to spare on each step.
constexpr double spare_share = 1e-6;
constexpr std::size_t most_potential_operations = 100'000'000;
constexpr double finest_signed_precision = 1e-13;

/// Minimises costs of either sign. A potential is a number for each state; adding its change to each step's
/// cost changes every total by the same known amount. This finds one that leaves no cost negative.
class SignedSolver {
 public:
  SignedSolver(const Problem& problem, double precision)
      : problem_(problem),
        mdp_(*problem.mdp),
        sign_(problem.direction == Direction::minimum ? 1 : -1),
        precision_(std::max(precision * default_precision, finest_signed_precision)),
        predecessors_(mdp_),
        open_(complement(problem.settled)),
        goal_(mdp_.state_count()),
        sinking_(mdp_.state_count()),
        unclear_(mdp_.state_count()),
        potential_(mdp_.state_count() + 1),
        solution_{problem.payoff, problem.payoff} {
    for (const StateId state : mdp_.states()) {
      goal_[state] = problem.settled[state] && problem.payoff[state] < infinity;
      solution_.best.push_back(mdp_.choices(state)[0]);
    }
  }

  Solution run() && {
    if (must_settle()) {
      // Never settling is worth infinity, so a minimum avoids it and a maximum seeks it.
      Problem graph = problem_;
      for (double& reward : graph.reward) reward = 0;
      for (const StateId state : mdp_.states())
        graph.payoff[state] = open_[state] || goal_[state] ? 0 : infinity;
      const Solution ends = solve_unbounded(graph, qualitative, Wanted::choices_too);
      solution_.best = ends.best;
      for (const StateId state : mdp_.states()) {
        if (open_[state] && ends.lower[state] == infinity) close(state, {infinity, infinity});
      }
    }
    find_cycles();
    if (!must_settle()) close_endless();
    close_sinking(sinking_, {-infinity, -infinity});
    close_sinking(unclear_, {-infinity, infinity});
    solve_rest();
    return std::move(solution_);
  }

 private:
  bool must_settle() const { return problem_.endless > 0; }
  double cost(ChoiceId choice) const { return sign_ * problem_.reward[choice]; }

  void close(StateId state, Bounds bounds) {
    solution_.lower[state] = bounds.lower;
    solution_.upper[state] = bounds.upper;
    open_[state] = false;
  }
  void close_with_cost(StateId state, Bounds bounds) {
    close(state, sign_ > 0 ? bounds : Bounds{-bounds.upper, -bounds.lower});
  }

  /// The choices that cannot lead to an endless cost.
  ChoiceSet usable_choices() const {
    ChoiceSet usable(mdp_.choice_count());
    for (const StateId state : mdp_.states()) {
      for (const ChoiceId choice : mdp_.choices(state)) {
        usable[choice] = open_[state];
        for (const std::size_t transition : mdp_.transitions(choice)) {
          const StateId target = mdp_.target[transition];
          if (!open_[target] && !goal_[target] && mdp_.probability[transition] > 0) usable[choice] = false;
        }
      }
    }
    return usable;
  }

  /// Finds where staying is free, where it sinks the total without end, and a potential for the other cycles.
  void find_cycles() {
    ChoiceSet is_free(mdp_.choice_count());
    for (const ChoiceId choice : Indices<ChoiceId>{0, is_free.size()}) is_free[choice] = cost(choice) == 0;
    free_ = end_components(mdp_, open_, is_free);
    const EndComponents ends = end_components(mdp_, open_);
    std::vector<StateId> local;
    for (std::size_t component = 0; component < ends.components.count(); ++component) {
      Recurrent part = cut_out(mdp_, ends, component, local);
      for (const ChoiceId choice : part.choice_origin) part.reward.push_back(cost(choice));
      if (std::ranges::min(part.reward) >= 0) continue;
      part.duration.assign(part.mdp.state_count(), 1);
      const Gain gain = optimal_gain(part, Direction::minimum, 0.01);
      const bool sinks = gain.bounds.upper < 0;
      if (!sinks && find_potential(part)) continue;
      for (const StateId state : part.mdp.states()) {
        const StateId origin = part.state_origin[state];
        (sinks ? sinking_ : unclear_)[origin] = true;
        if (!must_settle()) solution_.best[origin] = part.choice_origin[gain.policy[state]];
      }
    }
  }

  /// The least that a run can cost if it may stop anywhere, with each step a little cheaper than it is.
  bool find_potential(const Recurrent& part) {
    const Mdp& mdp = part.mdp;
    const auto [least, most] = std::ranges::minmax(part.reward);
    const double spare = spare_share * std::max(-least, most);
    const auto potential = [&](StateId state) -> double& { return potential_[part.state_origin[state]]; };
    StopPoll poll;
    for (std::size_t spent = 0; spent < most_potential_operations; spent += mdp.transition_count() + 100) {
      poll.after(mdp.transition_count());
      double fall = 0;
      for (const StateId state : mdp.states()) {
        for (const ChoiceId choice : mdp.choices(state)) {
          if (free_.stays[part.choice_origin[choice]]) continue;
          double offer = part.reward[choice] - spare;
          for (const std::size_t transition : mdp.transitions(choice)) {
            offer += mdp.probability[transition] * potential(mdp.target[transition]);
          }
          if (offer >= potential(state)) continue;
          fall = std::max(fall, potential(state) - offer);
          potential(state) = offer;
          const std::uint32_t shared = free_.components.of_state[part.state_origin[state]];
          if (shared == Components::none) continue;
          for (const StateId member : free_.components[shared]) potential_[member] = offer;
          spent += free_.components[shared].size();
        }
      }
      if (fall * mdp.choice_count() < spare / 2) return true;
    }
    return false;
  }

  /// A run that need not settle costs infinity unless it comes to where staying costs nothing or less.
  void close_endless() {
    StateSet havens = goal_;
    StateSet odd(mdp_.state_count());
    for (const StateId state : mdp_.states()) {
      odd[state] = sinking_[state] || unclear_[state];
      havens[state] =
          havens[state] || sinking_[state] || free_.components.of_state[state] != Components::none;
    }
    const StateSet is_safe = reach_surely(mdp_, predecessors_, open_, havens, Direction::maximum);
    const StateSet may_gain = reach_possibly(mdp_, predecessors_, open_, odd, Direction::maximum);
    const StateSet may_waver = reach_possibly(mdp_, predecessors_, open_, unclear_, Direction::maximum);
    for (const StateId state : mdp_.states()) {
      if (!open_[state] || (is_safe[state] && !may_waver[state]) || sinking_[state]) continue;
      close_with_cost(state, {may_gain[state] ? -infinity : infinity, infinity});
    }
  }

  /// Closes the states that can safely get to `cycles`.
  void close_sinking(const StateSet& cycles, Bounds bounds) {
    if (!std::ranges::contains(cycles, true)) return;
    const std::vector<ChoiceId> towards = choices_towards(mdp_, predecessors_, cycles, usable_choices());
    for (const StateId state : mdp_.states()) {
      if (!open_[state] || (!cycles[state] && !towards[state].exists())) continue;
      if (!must_settle() && !cycles[state]) solution_.best[state] = towards[state];
      close_with_cost(state, bounds);
    }
  }

  /// The open states with their usable choices. All that ends a run leads to one new state.
  void build_rest() {
    const ChoiceSet usable = usable_choices();
    const StateId end(mdp_.state_count());
    const auto add_stop = [&](ChoiceId origin) {
      rest_.add_transition(end, 1);
      rest_.end_choice();
      costs_.push_back(0);
      origin_.push_back(origin);
    };
    for (const StateId state : mdp_.states()) {
      ChoiceId free_choice;
      for (const ChoiceId choice : mdp_.choices(state)) {
        if (!usable[choice]) continue;
        if (free_.stays[choice]) free_choice = choice;
        costs_.push_back(cost(choice));
        for (const std::size_t transition : mdp_.transitions(choice)) {
          const StateId target = mdp_.target[transition];
          const double probability = mdp_.probability[transition];
          if (probability == 0) continue;
          if (goal_[target]) costs_.back() += sign_ * probability * problem_.payoff[target];
          rest_.add_transition(goal_[target] ? end : target, probability);
        }
        rest_.end_choice();
        origin_.push_back(choice);
      }
      if (!open_[state] || (free_choice.exists() && !must_settle())) add_stop(free_choice);
      if (!open_[state]) potential_[state] = 0;
      rest_.end_state();
    }
    add_stop({});
    rest_.end_state();
  }

  /// By choice: the part of one side of its cost, with the change in potential, that has this sign.
  std::vector<double> reduced_costs(double side, double sign) const {
    const double rounding = rounding_error(rest_);
    std::vector<double> parts;
    for (const StateId state : rest_.states()) {
      for (const ChoiceId choice : rest_.choices(state)) {
        double sum = costs_[choice];
        double size = std::abs(sum);
        for (const std::size_t transition : rest_.transitions(choice)) {
          const double change = potential_[rest_.target[transition]] - potential_[state];
          sum += rest_.probability[transition] * change;
          size += rest_.probability[transition] * std::abs(change);
        }
        parts.push_back(std::max(sign * (sum + side * rounding * size), 0.0));
      }
    }
    return parts;
  }

  Solution total(std::vector<double> rewards, Direction direction, double precision, Wanted wanted) const {
    Problem problem{.mdp = &rest_,
                    .direction = direction,
                    .settled = StateSet(rest_.state_count()),
                    .payoff = std::vector<double>(rest_.state_count()),
                    .reward = std::move(rewards),
                    .endless = direction == Direction::minimum ? infinity : 0};
    problem.settled.back() = true;
    return solve_unbounded(problem, precision, wanted);
  }

  void solve_rest() {
    build_rest();
    const auto most_below_zero = [&](double precision) {
      return total(reduced_costs(-1, -1), Direction::maximum, precision, Wanted::values).upper;
    };
    const std::vector<double> most_to_gain = most_below_zero(precision_);
    for (const StateId state : rest_.states()) {
      if (most_to_gain[state] < infinity) potential_[state] -= most_to_gain[state];
    }
    // Rounding leaves some costs just below 0.
    const std::vector<double> slack = most_below_zero(0.1);
    const Solution low = total(reduced_costs(-1, 1), Direction::minimum, precision_, Wanted::values);
    const Solution high = total(reduced_costs(1, 1), Direction::minimum, precision_, Wanted::choices_too);
    for (const StateId state : mdp_.states()) {
      if (!open_[state]) continue;
      const double base = potential_[state];
      const double error = rounding_error(0) * (std::abs(base) + high.upper[state]);
      close_with_cost(state,
                      {base + low.lower[state] - slack[state] - error, base + high.upper[state] + error});
      solution_.best[state] = origin_[high.best[state]];
    }
  }

  const Problem& problem_;
  const Mdp& mdp_;
  double sign_;  ///< A cost is a reward times this.
  double precision_;
  Predecessors predecessors_;
  StateSet open_;  ///< Their values are still to be found.
  StateSet goal_;
  StateSet sinking_;
  StateSet unclear_;  ///< In end components where gains and losses may cancel.
  EndComponents free_;
  std::vector<double> potential_;

  Mdp rest_;
  std::vector<double> costs_;
  std::vector<ChoiceId> origin_;
  Solution solution_;
};

}  // namespace

Solution solve_signed(const Problem& problem, double precision) {
  return SignedSolver(problem, precision).run();
}

}  // namespace assay
