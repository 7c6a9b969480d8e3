#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "assay/base/error.hpp"
#include "assay/base/stopping.hpp"
#include "assay/mdp/gain/recurrent.hpp"
#include "assay/mdp/transient/solvers.hpp"

namespace assay {
namespace {

/// A span has at most this many ticks on average. Each takes a few vectors of memory.
constexpr double most_ticks_in_span = 32;
constexpr double most_ticks_in_large_span = 2;
constexpr std::size_t large_automaton = 200'000;
constexpr int most_passes = 6;

/// Of the settled states, if they share one and nothing else is earned.
std::optional<double> only_payoff(const Problem& problem) {
  std::optional<double> payoff;
  for (const StateId state : problem.mdp->states()) {
    if (!problem.settled[state]) continue;
    if (!problem.reward.empty() || payoff.value_or(problem.payoff[state]) != problem.payoff[state])
      return std::nullopt;
    payoff = problem.payoff[state];
  }
  return payoff;
}

/// Goes back from the deadline in spans of time, over each of which one policy is evaluated by
/// uniformisation. A span ends where another choice might gain on the policy (after Butkova and Fox, 2019).
/// The gains that are let pass add up to at most `allowance`.
class SpanSolver {
 public:
  explicit SpanSolver(const TimedProblem& timed)
      : timed_(timed),
        problem_(timed.problem),
        mdp_(*problem_.mdp),
        sign_(problem_.direction == Direction::maximum ? 1 : -1),
        rounding_(rounding_error(mdp_) + rounding_error(0)) {
    StateSet instant(mdp_.state_count());
    for (const StateId state : mdp_.states()) {
      if (problem_.settled[state]) continue;
      instant[state] = timed.exit_rate[state] == 0;
      if (!instant[state]) lasting_.push_back(state);
      if (instant[state] && mdp_.choices(state).size() > 1) choosing_.push_back(state);
      rate_ = std::max(rate_, timed.exit_rate[state]);
    }
    instants_ = strong_components(mdp_, instant);
    steps_ = 1 + most_instant_steps(mdp_, instant);
    ticks_ = rate_ * timed.duration;
    for (const double payoff : problem_.payoff) size_ = std::max(size_, std::abs(payoff));
    double reward = 0;
    for (const double amount : problem_.reward) reward = std::max(reward, std::abs(amount));
    size_ += reward * steps_ * (ticks_ + 1);
  }

  /// No value is further from 0.
  double size() const { return size_; }

  TimedSolution run(double allowance) {
    tolerance_ = allowance / (2 * steps_ * (ticks_ + 1));
    roundings_ = 8 * steps_ * (ticks_ + 1);
    policy_.clear();
    for (const StateId state : mdp_.states()) policy_.push_back(mdp_.choices(state)[0]);
    powers_.assign(1, problem_.payoff);
    close(powers_[0]);
    TimedSolution solution;
    const double longest =
        mdp_.state_count() < large_automaton ? most_ticks_in_span : most_ticks_in_large_span;
    double span = longest;
    for (long double done = 0;;) {
      const auto left = static_cast<double>(ticks_ - done);
      improve(done > 0 ? &solution.switches : nullptr, left / rate_);
      if (left <= 0 || skip_if_steady(left) || skip_if_geometric(left)) break;
      span = advance(std::min({left, 16 * span, longest}));
      done = span == left ? ticks_ : done + span;
    }
    for (const StateId state : instants_.states) solution.switches.push_back({state, 0, policy_[state]});
    solution.lower = solution.upper = powers_[0];
    for (const StateId state : mdp_.states()) {
      if (problem_.settled[state]) continue;
      const double value = powers_[0][state];
      const double error = std::expm1(roundings_ * rounding_) * (is_signed_ ? size_ : value) + allowance / 2;
      solution.lower[state] -= error + (sign_ < 0 ? allowance / 2 : 0);
      solution.upper[state] += error + (sign_ > 0 ? allowance / 2 : 0);
    }
    return solution;
  }

 private:
  double worth(ChoiceId choice, const std::vector<double>& values) const {
    double sum = problem_.reward_of(choice);
    for (const std::size_t transition : mdp_.transitions(choice)) {
      sum += mdp_.probability[transition] * values[mdp_.target[transition]];
    }
    return sum;
  }

  /// Gives the states that take no time their values under the policy.
  void close(std::vector<double>& values) {
    for (std::size_t component = 0; component < instants_.count(); ++component) {
      const std::span<const StateId> states = instants_[component];
      for (bool moves = true; moves; poll_.after(states.size())) {
        moves = false;
        for (const StateId state : states) {
          double sum = problem_.reward_of(policy_[state]);
          double onwards = 0;
          for (const std::size_t transition : mdp_.transitions(policy_[state])) {
            if (mdp_.target[transition] == state) continue;
            sum += mdp_.probability[transition] * values[mdp_.target[transition]];
            onwards += mdp_.probability[transition];
          }
          const double before = std::exchange(values[state], sum / onwards);
          moves = moves || (states.size() > 1 && std::abs(values[state] - before) > noise(before));
        }
      }
    }
  }

  double noise(double value) const { return rounding_ * (is_signed_ ? size_ : value) + tolerance_ / 16; }

  /// By how much the choice beats the policy's.
  double gain(StateId state, ChoiceId choice, const std::vector<double>& values) const {
    return sign_ * (worth(choice, values) - values[state]);
  }
  double tolerated(double value) const { return tolerance_ / 2 + 8 * noise(value); }

  /// Makes the policy the best at this moment. What it chose before holds from `time` on.
  void improve(std::vector<TimedSolution::Switch>* switches, double time) {
    std::vector<double>& values = powers_[0];
    const std::vector<ChoiceId> before = policy_;
    for (bool improves = true; improves;) {
      improves = false;
      for (const StateId state : choosing_) {
        double best = tolerated(values[state]) / 2;
        for (const ChoiceId choice : mdp_.choices(state)) {
          if (choice == policy_[state] || gain(state, choice, values) <= best) continue;
          best = gain(state, choice, values);
          policy_[state] = choice;
          improves = true;
        }
      }
      if (improves) close(values);
    }
    for (const StateId state : choosing_) {
      if (switches != nullptr && policy_[state] != before[state])
        switches->push_back({state, time, before[state]});
    }
  }

  /// The values after each number of ticks that matters in a span of this length. Returns how many.
  std::size_t raise_powers(double span) {
    const double negligible = tolerance_ * span / (16 * size_ * (1 + span));
    std::size_t count = 1;
    for (double chance = std::exp(-span); (chance *= span / count) > negligible || count < 2 * span;
         ++count) {
      if (powers_.size() == count) powers_.push_back(powers_[0]);
      const std::vector<double>& last = powers_[count - 1];
      for (const StateId state : lasting_) {
        const double rate = timed_.exit_rate[state];
        powers_[count][state] = (rate * worth(policy_[state], last) + (rate_ - rate) * last[state]) / rate_;
      }
      close(powers_[count]);
      poll_.after(mdp_.transition_count());
    }
    roundings_ += static_cast<double>(count) * (steps_ + 1);
    return count;
  }

  /// What the next tick adds to the value.
  double rise(StateId state) const {
    return timed_.exit_rate[state] * (worth(policy_[state], powers_[0]) - powers_[0][state]) / rate_;
  }

  /// Once a tick adds the same to every value, but for the noise that is allowed for anyway, so does each
  /// later one. Where a run can settle, that amount is 0.
  bool skip_if_steady(double ticks) {
    std::vector<double>& values = powers_[0];
    const double common = can_settle_ || lasting_.empty() ? 0 : rise(lasting_.front());
    const auto is_steady = [&](StateId state) {
      return std::abs(rise(state) - common) <= noise(values[state]) / 2;
    };
    if (!std::ranges::all_of(lasting_, is_steady)) return false;
    for (const StateId state : lasting_) values[state] += common * ticks;
    close(values);
    return true;
  }

  /// Where all runs settle for one payoff, a tick may come to bring every value closer to it by the same
  /// share. Then so does each later one, and what another choice would gain shrinks alike.
  bool skip_if_geometric(double ticks) {
    if (!only_payoff_ || lasting_.empty()) return false;
    std::vector<double>& values = powers_[0];
    const auto gap = [&](StateId state) { return *only_payoff_ - values[state]; };
    const StateId furthest = std::ranges::max(lasting_, {}, [&](StateId one) { return std::abs(gap(one)); });
    const double share = rise(furthest) / gap(furthest);
    const auto keeps_pace = [&](StateId state) {
      return std::abs(rise(state) - share * gap(state)) <= noise(values[state]) / 2;
    };
    if (!(share >= 0) || !std::ranges::all_of(lasting_, keeps_pace)) return false;
    for (const StateId state : lasting_)
      values[state] = values[state] * std::exp(-share * ticks) - *only_payoff_ * std::expm1(-share * ticks);
    close(values);
    return true;
  }

  /// A gain over time is a power series. It stays below 0 up to `span` if each partial sum there does.
  static bool stays_negative(const std::vector<double>& terms, double span) {
    double sum = 0;
    double power = 1;
    for (std::size_t at = 0; at < terms.size(); power *= span / ++at) {
      sum += power * terms[at];
      if (sum > 0) return false;
    }
    return true;
  }

  /// Moves the values back by at most that many ticks, and returns by how many.
  double advance(double span) {
    const std::size_t count = raise_powers(span);
    std::vector<double> terms(count);
    for (const StateId state : choosing_) {
      for (const ChoiceId choice : mdp_.choices(state)) {
        if (choice == policy_[state]) continue;
        for (std::size_t at = 0; at < count; ++at) {
          terms[at] = gain(state, choice, powers_[at]) - tolerated(powers_[at][state]);
        }
        if (stays_negative(terms, span)) continue;
        ASSAY_ASSERT(terms[0] < 0);
        while (!stays_negative(terms, span)) span /= 2;
        double step = span / 2;
        for (int digit = 0; digit < 30; ++digit, step /= 2) {
          if (stays_negative(terms, span + step)) span += step;
        }
      }
    }
    std::vector<double>& values = powers_[0];
    double chance = std::exp(-span);
    for (const StateId state : lasting_) values[state] *= chance;
    for (std::size_t at = 1; at < count; ++at) {
      chance *= span / at;
      for (const StateId state : lasting_) values[state] += chance * powers_[at][state];
    }
    close(values);
    return span;
  }

  const TimedProblem& timed_;
  const Problem& problem_;
  const Mdp& mdp_;
  double sign_;
  double rounding_;
  bool is_signed_ = problem_.is_signed();
  bool can_settle_ = std::ranges::contains(problem_.settled, true);
  std::optional<double> only_payoff_ = only_payoff(problem_);
  std::vector<StateId> lasting_;
  std::vector<StateId> choosing_;
  Components instants_;
  double rate_ = least_value;  ///< Of the ticks.
  double ticks_ = 0;           ///< Their mean number until the deadline.
  double steps_ = 0;           ///< For each tick, at most.
  double size_ = least_value;

  double tolerance_ = 0;  ///< For the gain of one choice.
  double roundings_ = 0;
  std::vector<ChoiceId> policy_;
  std::vector<std::vector<double>> powers_;  ///< By the number of ticks.
  StopPoll poll_;
};

}  // namespace

TimedSolution solve_automaton(const TimedProblem& timed) {
  SpanSolver solver(timed);
  std::vector<Start> wanted = timed.problem.origins;
  if (wanted.empty()) {
    for (const StateId state : timed.problem.mdp->states()) wanted.push_back({state});
  }
  // The error is absolute, so a small value takes another pass.
  double allowance = timed.precision * solver.size() * 1e-3;
  for (int pass = 1;; ++pass) {
    TimedSolution solution = solver.run(allowance);
    double least = infinity;
    for (const auto& [state, chance] : wanted) {
      if (!timed.at_stake[state] || timed.problem.settled[state]) continue;
      least = std::min(least, std::abs(solution.lower[state] + solution.upper[state]) / 2);
    }
    if (2 * allowance <= timed.precision * least || pass == most_passes || allowance <= least_value)
      return solution;
    allowance = std::max(timed.precision * least / (least > allowance ? 8 : 1e12), least_value);
  }
}

}  // namespace assay
