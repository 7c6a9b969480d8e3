#include "assay/mdp/long_run.hpp"

#include <algorithm>
#include <cmath>

#include "assay/mdp/gain/recurrent.hpp"

namespace assay {
namespace {

/// Finds the gain of each end component, and then the best way to end up in them (de Alfaro, 1997).
class LongRunSolver {
 public:
  LongRunSolver(const Mdp& mdp, std::span<const double> reward, Direction direction, double precision,
                std::span<const double> exit_rate)
      : mdp_(mdp),
        reward_(reward),
        exit_rate_(exit_rate),
        direction_(direction),
        precision_(precision),
        ends_(recurrent_parts(mdp)),
        staying_(mdp.state_count()) {}

  Solution run() && {
    StateSet instant(mdp_.state_count());
    for (const StateId state : mdp_.states()) instant[state] = rate_of(state) == 0;
    most_instant_steps(mdp_, instant);

    const std::size_t count = ends_.components.count();
    for (std::size_t component = 0; component < count; ++component) add_gain(component);
    if (count > 1) return weigh_gains();
    for (const StateId state : mdp_.states()) {
      if (!staying_[state].exists()) staying_[state] = mdp_.choices(state)[0];
    }
    return {std::vector(mdp_.state_count(), gains_[0].lower),
            std::vector(mdp_.state_count(), gains_[0].upper), std::move(staying_)};
  }

 private:
  double rate_of(StateId state) const { return exit_rate_.empty() ? 1 : exit_rate_[state]; }

  void add_gain(std::size_t component) {
    Recurrent part = cut_out(mdp_, ends_, component, local_);
    for (const StateId state : part.mdp.states()) {
      const double rate = rate_of(part.state_origin[state]);
      part.duration.push_back(rate > 0 ? 1 / rate : 0);
      for (const ChoiceId choice : part.mdp.choices(state)) {
        part.reward.push_back(reward_[part.choice_origin[choice]] / (rate > 0 ? rate : 1));
      }
    }
    const std::vector<StateId> states = part.state_origin;
    const std::vector<ChoiceId> choices = part.choice_origin;
    const Bounds range = range_of_rates(part);
    std::optional<Gain> gain = unbeatable_gain(part, range);
    if (!gain) gain = optimal_gain(std::move(part), direction_, precision_ / 4);
    gains_.push_back({std::max(gain->bounds.lower, range.lower), std::min(gain->bounds.upper, range.upper)});
    for (std::size_t at = 0; at < states.size(); ++at) staying_[states[at]] = choices[gain->policy[at]];
  }

  /// Of the rates at which a policy can earn.
  Bounds range_of_rates(const Recurrent& part) const {
    Bounds range{infinity, -infinity};
    Bounds sums;
    for (const StateId state : part.mdp.states()) {
      Bounds& kind = part.duration[state] > 0 ? range : sums;
      for (const ChoiceId choice : part.mdp.choices(state)) {
        const double reward = reward_[part.choice_origin[choice]];
        kind = {std::min(kind.lower, reward), std::max(kind.upper, reward)};
      }
    }
    if (sums.lower < 0) range.lower = -infinity;
    if (sums.upper > 0) range.upper = infinity;
    return range;
  }

  /// The graph tells whether a policy can keep to the very best rate. So 0 and 1 are exact.
  std::optional<Gain> unbeatable_gain(const Recurrent& part, Bounds range) const {
    const Mdp& mdp = part.mdp;
    const double best = direction_ == Direction::maximum ? range.upper : range.lower;
    Gain gain{{best, best}};
    ChoiceSet is_best(mdp.choice_count());
    for (const StateId state : mdp.states()) {
      gain.policy.push_back(mdp.choices(state)[0]);
      for (const ChoiceId choice : mdp.choices(state)) {
        is_best[choice] = reward_[part.choice_origin[choice]] == (part.duration[state] > 0 ? best : 0);
      }
    }
    if (!std::ranges::contains(is_best, false)) return gain;
    if (part.is_chain()) return std::nullopt;
    const auto [kept, stays] = end_components(mdp, StateSet(mdp.state_count(), true), is_best);
    if (kept.count() == 0) return std::nullopt;
    StateSet goal(mdp.state_count());
    for (const StateId state : kept.states) {
      goal[state] = true;
      for (const ChoiceId choice : mdp.choices(state)) {
        if (stays[choice]) gain.policy[state] = choice;
      }
    }
    redirect_towards(mdp, std::move(goal), gain.policy);
    return gain;
  }

  /// Solves for one side of the gains, raised so that none is negative.
  Solution solve_side(const Mdp& stopping, double Bounds::* side, double raise, Wanted wanted) const {
    Problem problem{.mdp = &stopping,
                    .direction = direction_,
                    .settled = StateSet(mdp_.state_count()),
                    .payoff = std::vector<double>(mdp_.state_count()),
                    .reward = std::vector<double>(stopping.choice_count()),
                    .endless = direction_ == Direction::minimum ? infinity : 0};
    problem.settled.resize(stopping.state_count(), true);
    for (const Bounds& gain : gains_) problem.payoff.push_back(gain.*side + raise);
    // The raise is taken off again, and with it some digits.
    return solve_unbounded(problem, raise > 0 ? precision_ * default_precision : precision_ / 4, wanted);
  }

  Solution weigh_gains() const {
    const Mdp stopping = with_stops(mdp_, ends_.components);
    const Bounds range{std::ranges::min(gains_, {}, &Bounds::lower).lower,
                       std::ranges::max(gains_, {}, &Bounds::upper).upper};
    const double raise = std::max(-range.lower, 0.0);
    const bool maximises = direction_ == Direction::maximum;
    Solution low =
        solve_side(stopping, &Bounds::lower, raise, maximises ? Wanted::choices_too : Wanted::values);
    Solution high =
        solve_side(stopping, &Bounds::upper, raise, maximises ? Wanted::values : Wanted::choices_too);
    const std::vector<ChoiceId>& outer = maximises ? low.best : high.best;
    const auto place_of = [&](StateId state) { return outer[state] - stopping.first_choice[state]; };

    Solution solution;
    const double error = raise > 0 ? rounding_error(0) * (range.upper + 2 * raise) : 0;
    for (const StateId state : mdp_.states()) {
      solution.lower.push_back(std::max(low.lower[state] - raise - error, range.lower));
      solution.upper.push_back(std::min(high.upper[state] - raise + error, range.upper));
      const std::uint32_t component = ends_.components.of_state[state];
      const StateId first = component == Components::none ? StateId() : ends_.components[component].front();
      const bool stays = first.exists() && place_of(first) == mdp_.choices(first).size();
      solution.best.push_back(stays ? staying_[state] : mdp_.choices(state)[place_of(state)]);
    }
    // Where a maximum is as low as any gain, the outer policy need not stop at all; the best inner one
    // serves.
    for (const StateId state : ends_.components.states) {
      if (maximises && low.lower[state] == 0) solution.best[state] = staying_[state];
    }
    return solution;
  }

  const Mdp& mdp_;
  std::span<const double> reward_;
  std::span<const double> exit_rate_;
  Direction direction_;
  double precision_;
  EndComponents ends_;
  std::vector<Bounds> gains_;      ///< By end component.
  std::vector<ChoiceId> staying_;  ///< By state: the best choice for staying in its end component.
  std::vector<StateId> local_;
};

}  // namespace

Solution solve_long_run(const Mdp& mdp, std::span<const double> reward, Direction direction, double precision,
                        std::span<const double> exit_rate) {
  return LongRunSolver(mdp, reward, direction, precision, exit_rate).run();
}

}  // namespace assay
