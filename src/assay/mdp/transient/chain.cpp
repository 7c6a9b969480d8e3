#include <algorithm>
#include <cmath>
#include <functional>
#include <queue>

#include "assay/base/stopping.hpp"
#include "assay/mdp/transient/generator.hpp"
#include "assay/mdp/transient/solvers.hpp"

namespace assay {
namespace {

/// Projections start with this many states and grow fourfold, up to an eighth of them all.
constexpr std::size_t first_projection = 256;
constexpr std::size_t projection_growth = 4;
constexpr std::size_t least_saving = 8;

/// Lists states in the order of the likeliest path to them, where the likeliest jump from a state is free.
class LikelyStates {
 public:
  LikelyStates(const Mdp& mdp, const StateSet& within, const std::vector<StateId>& origins)
      : mdp_(mdp), within_(within), surprise_(mdp.state_count(), std::numeric_limits<float>::infinity()) {
    for (const StateId origin : origins) queue_.emplace(surprise_[origin] = -1, origin);
  }

  /// Fewer if there are no more.
  std::vector<StateId> first(std::size_t count) {
    while (listed_.size() < count && !queue_.empty()) {
      const auto [surprise, state] = queue_.top();
      queue_.pop();
      if (surprise > surprise_[state]) continue;
      listed_.push_back(state);
      double likeliest = 0;
      for (const std::size_t transition : mdp_.transitions(ChoiceId(state))) {
        if (mdp_.target[transition] != state) likeliest = std::max(likeliest, mdp_.probability[transition]);
      }
      for (const std::size_t transition : mdp_.transitions(ChoiceId(state))) {
        const StateId target = mdp_.target[transition];
        if (target == state || !within_[target]) continue;
        const auto total =
            static_cast<float>(std::max(surprise, 0.0F) + std::log(likeliest / mdp_.probability[transition]));
        if (total < surprise_[target]) queue_.emplace(surprise_[target] = total, target);
      }
    }
    return listed_;
  }

 private:
  using Entry = std::pair<float, StateId>;

  const Mdp& mdp_;
  const StateSet& within_;
  std::vector<float> surprise_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  std::vector<StateId> listed_;
};

/// Solves on the few states where runs from the origins spend their time, if there are such. The chance of
/// straying from them bounds the error (Munsky and Khammash, 2006).
class ChainSolver {
 public:
  explicit ChainSolver(const TimedProblem& timed)
      : timed_(timed), problem_(timed.problem), mdp_(*problem_.mdp), is_open_(mdp_.state_count()) {
    for (const StateId state : mdp_.states())
      is_open_[state] = timed.at_stake[state] && !problem_.settled[state];
    for (const Start& origin : problem_.origins) {
      if (is_open_[origin.state]) wanted_.push_back(origin.state);
    }
    std::ranges::sort(wanted_);
    wanted_.erase(std::ranges::unique(wanted_).begin(), wanted_.end());
  }

  TimedSolution run() && {
    TimedSolution solution{problem_.payoff, problem_.payoff};
    if (problem_.origins.empty()) wanted_ = open_states();
    if (wanted_.empty()) return solution;
    std::optional<std::vector<Bounds>> found = problem_.is_signed() ? std::nullopt : by_projection();
    if (!found) {
      const Part whole = part_of(open_states());
      found = values_of(whole, 1);
      if (problem_.is_signed()) subtract(*found, values_of(whole, -1));
    }
    for (std::size_t at = 0; at < wanted_.size(); ++at) {
      solution.lower[wanted_[at]] = (*found)[at].lower;
      solution.upper[wanted_[at]] = (*found)[at].upper;
    }
    return solution;
  }

 private:
  struct Part {
    Generator generator;
    std::vector<double> payoff;
    std::vector<double> earning;   ///< For each unit of time, with the payoffs of settling.
    std::vector<double> straying;  ///< The rate of jumps to open states that are left out.
    std::vector<StateId> wanted;
  };

  std::vector<StateId> open_states() const {
    std::vector<StateId> states;
    for (const StateId state : mdp_.states()) {
      if (is_open_[state]) states.push_back(state);
    }
    return states;
  }

  static void subtract(std::vector<Bounds>& gains, const std::vector<Bounds>& losses) {
    for (std::size_t at = 0; at < gains.size(); ++at) {
      const double error = rounding_error(0) * (gains[at].upper + losses[at].upper);
      gains[at] = {gains[at].lower - losses[at].upper - error, gains[at].upper - losses[at].lower + error};
    }
  }

  Part part_of(std::vector<StateId> states) {
    std::ranges::sort(states);
    local_.resize(mdp_.state_count());
    std::size_t transitions = 0;
    for (std::size_t at = 0; at < states.size(); ++at) {
      local_[states[at]] = StateId(at);
      transitions += mdp_.transitions(ChoiceId(states[at])).size();
    }
    Part part;
    Mdp& rates = part.generator.rates;
    rates.target.reserve(transitions);
    rates.probability.reserve(transitions);
    for (const StateId state : states) {
      const double exit_rate = timed_.exit_rate[state];
      part.payoff.push_back(problem_.payoff[state]);
      double& earning = part.earning.emplace_back(problem_.reward_of(ChoiceId(state)) * exit_rate);
      double& straying = part.straying.emplace_back();
      double& outwards = part.generator.outwards.emplace_back();
      for (const std::size_t transition : mdp_.transitions(ChoiceId(state))) {
        const StateId target = mdp_.target[transition];
        const double rate = mdp_.probability[transition] * exit_rate;
        if (local_[target].exists()) {
          if (target != state) rates.add_transition(local_[target], rate);
          continue;
        }
        outwards += rate;
        if (is_open_[target]) straying += rate;
        if (problem_.settled[target]) earning += rate * problem_.payoff[target];
      }
      rates.end_choice();
      rates.end_state();
    }
    for (const StateId state : wanted_) part.wanted.push_back(local_[state]);
    for (const StateId state : states) local_[state] = {};
    return part;
  }

  /// Of the amounts with this sign.
  std::vector<Bounds> values_of(const Part& part, double sign) const {
    const auto expected = [&](std::vector<double> worth, Expectation::Over over) {
      for (double& amount : worth) amount = std::max(sign * amount, 0.0);
      // Gains and losses may nearly cancel.
      const double precision = timed_.precision * (problem_.is_signed() ? default_precision : 1);
      return expect(part.generator, {std::move(worth), over, timed_.duration, part.wanted, precision});
    };
    std::vector<Bounds> values = expected(part.payoff, Expectation::Over::the_end);
    const std::vector<Bounds> earned = expected(part.earning, Expectation::Over::the_whole_time);
    const double error = rounding_error(mdp_);
    for (std::size_t at = 0; at < values.size(); ++at) {
      values[at] = {(values[at].lower + earned[at].lower) * (1 - error),
                    (values[at].upper + earned[at].upper) * (1 + error)};
    }
    return values;
  }

  double greatest_worth() const {
    double rate = 0;
    for (const StateId state : mdp_.states()) {
      rate = std::max(rate, problem_.reward_of(ChoiceId(state)) * timed_.exit_rate[state]);
    }
    return std::ranges::max(problem_.payoff) + rate * timed_.duration;
  }

  std::optional<std::vector<Bounds>> by_projection() {
    const auto open = static_cast<std::size_t>(std::ranges::count(is_open_, true));
    std::size_t size = std::max(first_projection, projection_growth * wanted_.size());
    if (size * least_saving > open) return std::nullopt;
    const double ceiling = greatest_worth();
    std::vector<Bounds> values(wanted_.size(), {0, ceiling});
    for (LikelyStates likely(mdp_, is_open_, wanted_); size * least_saving <= open;
         size *= projection_growth) {
      const Part part = part_of(likely.first(size));
      const std::vector<Bounds> strays =
          expect(part.generator,
                 {part.straying, Expectation::Over::the_whole_time, timed_.duration, part.wanted, 0.5});
      const auto is_small_beside = [&](double Bounds::* side) {
        for (std::size_t at = 0; at < values.size(); ++at) {
          if (strays[at].upper * ceiling > timed_.precision / 2 * values[at].*side) return false;
        }
        return true;
      };
      if (!is_small_beside(&Bounds::upper)) continue;
      values = values_of(part, 1);
      for (std::size_t at = 0; at < values.size(); ++at) values[at].upper += strays[at].upper * ceiling;
      if (is_small_beside(&Bounds::lower)) return values;
    }
    return std::nullopt;
  }

  const TimedProblem& timed_;
  const Problem& problem_;
  const Mdp& mdp_;
  StateSet is_open_;
  std::vector<StateId> wanted_;
  std::vector<StateId> local_;
};

}  // namespace

TimedSolution solve_chain(const TimedProblem& timed) {
  return ChainSolver(timed).run();
}

}  // namespace assay
