#include "assay/check/regions/lifting.hpp"

#include <algorithm>

#include "assay/base/stopping.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

/// Stands for "above 0", which keeps the graph as it is on boxes that touch the edge of the space.
constexpr double least_probability = 1e-100;
/// The relative change at which iteration ends. It loosens a bound by this much for each step of a run.
constexpr double least_change = 1e-6;
/// Each step of an upper bound earns more than underflow can take from it, or a loop that is seldom left
/// would pass for one that is never left.
constexpr double step_allowance = 1e-300;
constexpr int most_lifted_sweeps = 5000;

}  // namespace

double Lifting::bound(const Reduced& equations, std::span<const ValueRange> ranges, Direction extreme) {
  stop_if_asked();
  equations_ = &equations;
  ranges_ = ranges;
  maximises_ = extreme == Direction::maximum;
  values_ = equations.payoff;
  if (equations.horizon) count_down();
  for (std::size_t index = 0; !equations.horizon && index < equations.component_count(); ++index) {
    const Indices<StateId> states = equations.component(index);
    if (states.size() == 1) {
      values_[states.first] = best_worth(states[0]);
    } else {
      iterate(states);
    }
  }
  double mean = 0;
  for (const Start& start : equations.starts) mean += start.probability * values_[start.state];
  return mean;
}

void Lifting::count_down() {
  next_values_ = values_;
  StopPoll poll;
  for (std::size_t time = 0; time < *equations_->horizon; ++time) {
    for (const StateId state : equations_->component(0)) next_values_[state] = best_worth(state);
    values_.swap(next_values_);
    poll.after(values_.size());
  }
}

/// Values rise from 0, so each is a lower bound. For an upper bound they overshoot a little, and it holds
/// once a whole sweep leaves them alone.
void Lifting::iterate(Indices<StateId> states) {
  StopPoll poll;
  for (int sweep = 0; sweep < most_lifted_sweeps; ++sweep) {
    poll.after(states.size());
    bool rose = false;
    for (const StateId state : states) {
      const double value = best_worth(state) + (maximises_ ? step_allowance : 0);
      if (value <= values_[state]) continue;
      rose = rose || maximises_ || value > values_[state] * (1 + least_change);
      values_[state] = maximises_ ? value * (1 + least_change) : value;
    }
    if (!rose) return;
  }
  if (!maximises_) return;
  const bool earns = std::ranges::any_of(equations_->reward, [](double reward) { return reward > 0; });
  const double top = earns ? infinity : std::ranges::max(equations_->payoff);
  for (const StateId state : states) values_[state] = top;
}

double Lifting::best_worth(StateId state) {
  const bool is_maximum = equations_->direction == Direction::maximum;
  double best = is_maximum ? 0 : infinity;
  for (const ChoiceId choice : equations_->mdp.choices(state)) {
    const double value = worth(choice);
    best = is_maximum ? std::max(best, value) : std::min(best, value);
  }
  return best;
}

/// A choice with a loop is worth a ratio, whose extreme takes a few rounds (Dinkelbach, 1967).
double Lifting::worth(ChoiceId choice) {
  double value = worth_if_loops_give(choice, maximises_ ? -infinity : infinity);
  while (equations_->has_loop(choice)) {
    const double better = worth_if_loops_give(choice, value);
    if (!prefers(better, value)) break;
    value = better;
  }
  return value;
}

/// Every outcome gets its least probability, and the opponent's favourites get the rest.
double Lifting::worth_if_loops_give(ChoiceId choice, double loop_value) {
  outcomes_.clear();
  double rest = 1;
  for (const std::size_t transition : equations_->mdp.transitions(choice)) {
    const ValueRange range = ranges_[equations_->entry[transition]];
    const double least = range.lower > least_probability ? range.lower : least_probability;
    const double most = range.upper < 1 ? range.upper : 1;
    const bool loops = transition >= equations_->first_loop[choice];
    const double value = loops ? loop_value : values_[equations_->mdp.target[transition]];
    outcomes_.push_back({value, least, std::max(most - least, 0.0), loops});
    rest -= least;
  }
  work_ += outcomes_.size();
  if (outcomes_.size() > 2) {
    std::ranges::sort(
        outcomes_, [&](double one, double other) { return prefers(one, other); }, &Outcome::value);
  } else if (prefers(outcomes_.back().value, outcomes_.front().value)) {
    std::swap(outcomes_.front(), outcomes_.back());
  }
  double sum = equations_->reward[choice];
  double leaves = 0;
  for (const Outcome& outcome : outcomes_) {
    const double extra = std::clamp(rest, 0.0, outcome.room);
    rest -= extra;
    if (outcome.loops) continue;
    sum += (outcome.probability + extra) * outcome.value;
    leaves += outcome.probability + extra;
  }
  return equations_->has_loop(choice) ? sum / leaves : sum;
}

}  // namespace assay
