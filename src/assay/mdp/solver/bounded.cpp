#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "assay/base/stopping.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

/// Following changes backwards costs several times what a plain sweep does for each state, so it pays only
/// while at most this share of the states changes.
constexpr double sparse_share = 0.15;
/// Below this many rounds, building the graph backwards costs more than it can save.
constexpr std::uint32_t least_rounds_to_follow = 16;

/// The least value that no probability of `mdp` can make underflow to 0.
double underflow_guard(const Mdp& mdp) {
  double least = 1;
  for (const double probability : mdp.probability) {
    if (probability > 0) least = std::min(least, probability);
  }
  return std::max(least_value, std::numeric_limits<double>::min() / least);
}

/// By state: the fewest steps in which an origin leads there. All are 0 if there is no origin.
std::vector<std::uint32_t> earliest_times(const Problem& problem) {
  const Mdp& mdp = *problem.mdp;
  std::vector<std::uint32_t> times(mdp.state_count(), problem.origins.empty() ? 0 : UINT32_MAX);
  std::vector<StateId> queue;
  const auto visit = [&](StateId state, std::uint32_t time) {
    if (times[state] <= time) return;
    times[state] = time;
    if (!problem.settled[state]) queue.push_back(state);
  };
  for (const Start& origin : problem.origins) visit(origin.state, 0);
  for (std::size_t at = 0; at < queue.size(); ++at) {
    const StateId state = queue[at];
    for (const ChoiceId choice : mdp.choices(state)) {
      for (const std::size_t transition : mdp.transitions(choice))
        visit(mdp.target[transition], times[state] + 1);
    }
  }
  return times;
}

/// Backward induction. Each round adds a step to the horizon, and revisits only what the last one affected.
class Induction {
 public:
  Induction(const Problem& problem, Wanted wanted)
      : problem_(problem),
        mdp_(*problem.mdp),
        rounding_(rounding_error(mdp_)),
        guard_(underflow_guard(mdp_)),
        has_infinity_(std::ranges::contains(problem.payoff, infinity)),
        is_signed_(problem.is_signed()),
        values_(problem.payoff),
        earliest_(earliest_times(problem)) {
    for (const StateId state : mdp_.states()) {
      if (!problem.settled[state]) unsettled_.push_back(state);
    }
    if (wanted == Wanted::values) return;
    choice_mattered_.resize(mdp_.state_count());
    for (const StateId state : mdp_.states()) solution_.best.push_back(mdp_.choices(state)[0]);
  }

  Solution run() && {
    const std::vector<StateId>* due = &unsettled_;
    StopPoll poll;
    for (time_ = *problem_.horizon; time_-- > 0 && !due->empty();) {
      poll.after(due->size());
      changes_.clear();
      for (const StateId state : *due) {
        if (earliest_[state] > time_) continue;
        double value = solution_.best.empty() ? best_value(state) : choose(state);
        if (value > 0 && value < guard_) value = guard_;
        if (value != values_[state]) changes_.emplace_back(state, value);
      }
      for (const auto& [state, value] : changes_) values_[state] = value;
      due = &next_due();
    }
    is_signed_ ? widen_signed() : widen();
    if (!switches_.empty()) sort_switches();
    return std::move(solution_);
  }

 private:
  double value_of(ChoiceId choice) const {
    double sum = problem_.reward_of(choice);
    for (const std::size_t transition : mdp_.transitions(choice)) {
      if (has_infinity_ && mdp_.probability[transition] == 0) continue;
      sum += mdp_.probability[transition] * values_[mdp_.target[transition]];
    }
    return sum;
  }

  double best_value(StateId state) const {
    Bounds range{infinity, -infinity};
    for (const ChoiceId choice : mdp_.choices(state)) {
      const double value = value_of(choice);
      range = {std::min(range.lower, value), std::max(range.upper, value)};
    }
    return problem_.direction == Direction::maximum ? range.upper : range.lower;
  }

  /// Keeps the choice that was best with less time left, unless another is clearly better.
  double choose(StateId state) {
    ChoiceId& kept = solution_.best[state];
    ChoiceId winner = kept;
    const double kept_value = value_of(kept);
    double best = kept_value;
    bool matters = false;
    for (const ChoiceId choice : mdp_.choices(state)) {
      if (choice == kept) continue;
      const double value = value_of(choice);
      matters = matters || differ(value, kept_value);
      if (!is_better(problem_.direction, value, best)) continue;
      best = value;
      winner = choice;
    }
    if (differ(best, kept_value)) {
      if (choice_mattered_[state]) switches_.push_back({state, {time_ + 1, kept}});
      kept = winner;
    }
    if (matters) choice_mattered_[state] = true;
    return best;
  }

  bool differ(double one, double other) const {
    const double greater = std::max(one, other);
    return std::min(one, other) < greater * (greater < 0 ? 1 + rounding_ : 1 - rounding_);
  }

  const std::vector<StateId>& next_due() {
    affected_.clear();
    if (changes_.empty()) return affected_;
    const bool is_sparse = changes_.size() < sparse_share * unsettled_.size();
    if (!is_sparse || (!predecessors_ && time_ < least_rounds_to_follow)) return unsettled_;
    if (!predecessors_) {
      predecessors_.emplace(mdp_);
      marks_.resize(mdp_.state_count() / 64 + 1);
    }
    for (const auto& [state, value] : changes_) {
      for (const ChoiceId choice : predecessors_->of(state)) {
        const StateId owner = predecessors_->owner(choice);
        marks_[owner / 64] |= std::uint64_t{1} << (owner % 64);
      }
    }
    for (std::size_t word = 0; word < marks_.size(); ++word) {
      for (std::uint64_t& bits = marks_[word]; bits != 0; bits &= bits - 1) {
        const StateId state(word * 64 + std::countr_zero(bits));
        if (!problem_.settled[state]) affected_.push_back(state);
      }
    }
    return affected_;
  }

  void widen() {
    const double rounds = *problem_.horizon;
    const double error = std::expm1(rounds * rounding_);
    solution_.lower = values_;
    solution_.upper = std::move(values_);
    for (const StateId state : unsettled_) {
      const double value = std::min(solution_.lower[state], problem_.ceiling());
      solution_.lower[state] = std::max(0.0, value * (1 - error) - rounds * guard_);
      solution_.upper[state] = std::min(problem_.ceiling(), value * (1 + error));
    }
  }

  /// Where terms cancel, the error is a share of the greatest sum on the way, and not of the result.
  void widen_signed() {
    const auto greatest = [](const std::vector<double>& numbers) {
      double size = 0;
      for (const double number : numbers) size = std::isinf(number) ? size : std::max(size, std::abs(number));
      return size;
    };
    const double rounds = *problem_.horizon;
    const double size = greatest(problem_.payoff) + rounds * greatest(problem_.reward);
    const double error = std::expm1(rounds * rounding_) * size + rounds * guard_;
    solution_.lower = values_;
    solution_.upper = std::move(values_);
    for (const StateId state : unsettled_) {
      solution_.lower[state] -= error;
      solution_.upper[state] += error;
    }
  }

  /// They were found latest first, so filling each state's range from its end puts them in order of time.
  void sort_switches() {
    std::vector<std::uint32_t>& first = solution_.first_switch;
    first.resize(mdp_.state_count() + 1);
    for (const auto& [state, change] : switches_) ++first[state];
    std::partial_sum(first.begin(), first.end(), first.begin());
    solution_.switches.resize(switches_.size());
    for (const auto& [state, change] : switches_) solution_.switches[--first[state]] = change;
  }

  const Problem& problem_;
  const Mdp& mdp_;
  double rounding_;
  double guard_;
  bool has_infinity_;
  bool is_signed_;
  std::uint32_t time_ = 0;
  std::vector<double> values_;
  std::vector<std::uint32_t> earliest_;
  std::vector<StateId> unsettled_;
  std::vector<std::pair<StateId, double>> changes_;

  std::optional<Predecessors> predecessors_;
  std::vector<std::uint64_t> marks_;
  std::vector<StateId> affected_;

  StateSet choice_mattered_;
  std::vector<std::pair<StateId, Solution::Switch>> switches_;
  Solution solution_;
};

}  // namespace

Solution solve_bounded(const Problem& problem, Wanted wanted) {
  return Induction(problem, wanted).run();
}

}  // namespace assay
