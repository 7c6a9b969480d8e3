#include "assay/mdp/gain/sweeps.hpp"

#include <algorithm>

namespace assay {
namespace {

/// The share of a state's numbers that a sweep leaves in place, without which they could go round for ever.
constexpr double inertia = 0.125;

}  // namespace

ChainSweeps::ChainSweeps(const Recurrent& chain) : mdp_(chain.mdp), visits_(mdp_.state_count()) {
  // News travels furthest if most steps lead to a state that the sweep has just passed.
  double backwards = 0;
  for (const StateId state : mdp_.states()) {
    for (const std::size_t transition : mdp_.transitions(ChoiceId(state))) {
      const StateId target = mdp_.target[transition];
      if (target != state)
        backwards += target < state ? mdp_.probability[transition] : -mdp_.probability[transition];
    }
  }
  is_forward_ = backwards >= 0;

  std::vector<std::uint32_t> depth(visits_.size());
  for (std::size_t place = 0; place < visits_.size(); ++place) {
    const StateId state = state_at(place);
    const Visit mean = mean_after(state);
    visits_[state] = {(1 - inertia) * (chain.reward[state] + mean.reward),
                      (1 - inertia) * (chain.duration[state] + mean.duration)};
    std::uint32_t deepest = 0;
    for (const std::size_t transition : mdp_.transitions(ChoiceId(state))) {
      deepest = std::max(deepest, depth[mdp_.target[transition]]);
    }
    depth[state] = deepest + 1;
  }
  rounding_ = rounding_error(mdp_) * std::ranges::max(depth);
}

inline ChainSweeps::Visit ChainSweeps::mean_after(StateId state) const {
  Visit mean;
  for (const std::size_t transition : mdp_.transitions(ChoiceId(state))) {
    const Visit& next = visits_[mdp_.target[transition]];
    mean.reward += mdp_.probability[transition] * next.reward;
    mean.duration += mdp_.probability[transition] * next.duration;
  }
  return mean;
}

void ChainSweeps::sweep(std::size_t times) {
  for (sweeps_ += times; times > 0; --times) {
    poll_.after(mdp_.transition_count());
    for (std::size_t place = 0; place < visits_.size(); ++place) {
      const StateId state = state_at(place);
      const Visit mean = mean_after(state);
      Visit& visit = visits_[state];
      visit = {inertia * visit.reward + (1 - inertia) * mean.reward,
               inertia * visit.duration + (1 - inertia) * mean.duration};
    }
  }
}

void ChainSweeps::accumulate(const std::vector<double>& earnings, std::vector<double>& values,
                             std::size_t times) {
  for (; times > 0; --times) {
    poll_.after(mdp_.transition_count());
    for (std::size_t place = 0; place < values.size(); ++place) {
      const StateId state = state_at(place);
      double sum = earnings[state];
      for (const std::size_t transition : mdp_.transitions(ChoiceId(state))) {
        sum += mdp_.probability[transition] * values[mdp_.target[transition]];
      }
      values[state] = inertia * values[state] + (1 - inertia) * sum;
    }
  }
}

Bounds ChainSweeps::bounds() const {
  Bounds range{infinity, 0};
  for (const auto& [reward, duration] : visits_) {
    range.lower = std::min(range.lower, reward < least_value ? 0 : reward / (duration + least_value));
    range.upper = std::max(range.upper, (reward + least_value) / duration);
  }
  return {range.lower * (1 - error()), range.upper * (1 + error())};
}

}  // namespace assay
