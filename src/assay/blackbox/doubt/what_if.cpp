#include "assay/blackbox/doubt/what_if.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace assay {
namespace {

/// Without a horizon: iterate until a round adds less than this share of what would be enough.
constexpr double settled_share = 1e-4;
constexpr std::size_t most_rounds = 10'000;

}  // namespace

WhatIf::WhatIf(const ContextCounts& counts, const Prospects& prospects, const Solution* fixed)
    : counts_(counts),
      game_(counts.game()),
      prospects_(prospects),
      fixed_(fixed),
      extreme_(fixed != nullptr ? game_.range.lower : game_.range.upper),
      entrances_(game_.mdp().state_count()),
      weighed_in_(game_.mdp().choice_count()) {
  const Mdp& mdp = game_.mdp();
  std::vector<StateId> by_depth;
  for (const StateId state : mdp.states()) {
    if (!game_.objective.settled[state]) by_depth.push_back(state);
  }
  std::ranges::stable_sort(by_depth, {}, [&](StateId state) { return game_.depth[state]; });
  for (const StateId state : by_depth) {
    for (const ChoiceId choice : mdp.choices(state)) {
      if (!game_.input[choice].exists()) continue;
      for (const std::size_t transition : mdp.transitions(choice))
        entrances_[mdp.target[transition]].push_back({state, choice});
    }
  }
}

double WhatIf::greatest_shift(const Context& context, double leak) const {
  constexpr double unbounded = std::numeric_limits<double>::infinity();
  if (!context.state.exists()) return unbounded;
  const ChoiceId choice = game_.choice(context.state, context.input);
  const auto net_at = [&](std::size_t time) {
    if (fixed_ != nullptr && fixed_->choice(context.state, time) != choice) return 0.0;
    const double plain = gain_of(game_, choice, game_.mdp().probability, prospects_.at(time + 1));
    const double leaky = plain + leak * (extreme_ + game_.reward(choice) - plain);
    const double net = leaky - prospects_.at(time)[context.state];
    return std::max(fixed_ != nullptr ? -net : net, 0.0);
  };
  if (!game_.objective.horizon) return net_at(0) > 0 ? unbounded : 0;
  double sum = 0;
  const std::size_t earliest =
      std::max<std::size_t>(game_.depth[context.state], counts_.histories().inputs(context.history).size());
  for (std::size_t time = earliest; time < *game_.objective.horizon; ++time) sum += net_at(time);
  return sum;
}

void WhatIf::follow(const Context& context, double leak) {
  clear(later_);
  clear(now_);
  context_ = context;
  leak_ = leak;
  leaking_.clear();
  counts_.for_each_choice(context,
                          [&](StateId state, ChoiceId choice) { leaking_.push_back({state, choice}); });
  const auto pattern = counts_.histories().inputs(context.history);
  lengths_ = pattern.size() + 1;
  then_matched_.assign(game_.hypothesis.input_count * lengths_, 0);
  for (const InputId input : pattern) {
    for (std::size_t matched = 0; matched < lengths_; ++matched)
      then_matched_[input * lengths_ + matched] =
          static_cast<std::uint8_t>(match_after(pattern, matched, input));
  }
  for (Layer* layer : {&later_, &now_})
    layer->shifts.resize(std::max(layer->shifts.size(), game_.mdp().state_count() * lengths_));
}

void WhatIf::clear(Layer& layer) const {
  for (const StateId state : layer.shifted) std::fill_n(&layer.shifts[state * lengths_], lengths_, 0);
  layer.shifted.clear();
}

void WhatIf::weigh(Origin origin, std::size_t time) {
  const auto [state, choice] = origin;
  if (std::exchange(weighed_in_[choice], steps_taken_) == steps_taken_) return;
  if (fixed_ != nullptr && fixed_->choice(state, time) != choice) return;
  const Mdp& mdp = game_.mdp();
  const double plain = gain_of(game_, choice, mdp.probability, prospects_.at(time + 1));
  const double regret = fixed_ != nullptr ? 0 : std::max(prospects_.at(time)[state] - plain, 0.0);
  const bool leaks = game_.input[choice] == context_.input && context_.acts_in(state, game_);
  const std::uint8_t* const then_matched = &then_matched_[game_.input[choice] * lengths_];
  double* const shifts = &now_.shifts[state * lengths_];
  bool is_listed = false;
  bool is_shifted = false;
  double ahead = 0;
  for (std::size_t matched = 0; matched < lengths_; ++matched) {
    if (matched == 0 || then_matched[matched] != then_matched[matched - 1]) {
      ahead = 0;
      for (const std::size_t at : mdp.transitions(choice))
        ahead += mdp.probability[at] * later_.shifts[mdp.target[at] * lengths_ + then_matched[matched]];
    }
    double shift = ahead - regret;
    if (leaks && matched + 1 == lengths_) {
      const double room = extreme_ + game_.reward(choice) - plain;
      shift += leak_ * ((fixed_ != nullptr ? -room : room) - ahead);
    }
    is_listed |= shifts[matched] > 0;
    is_shifted |= shift > 0;
    shifts[matched] = std::max(shifts[matched], shift);
  }
  if (is_shifted && !is_listed) now_.shifted.push_back(state);
  work_ += mdp.transitions(choice).size() + lengths_;
}

/// Leaves the shifts at `time` in `now_`, and those that it held in `later_`.
void WhatIf::step_back(std::size_t time) {
  std::swap(now_, later_);
  clear(now_);
  ++steps_taken_;
  const std::size_t deepest = game_.objective.horizon ? time : UINT32_MAX;
  for (const Origin origin : leaking_) {
    if (game_.depth[origin.state] <= deepest) weigh(origin, time);
  }
  for (const StateId state : later_.shifted) {
    for (const Origin origin : entrances_[state]) {
      if (game_.depth[origin.state] > deepest) break;
      weigh(origin, time);
    }
  }
}

double WhatIf::shift_at_start() const {
  double total = 0;
  for (const Start& start : game_.objective.starts)
    total += start.probability * now_.shifts[start.state * lengths_];
  return total;
}

double WhatIf::shift(const Context& context, double leak, double enough) {
  follow(context, leak);
  if (game_.objective.horizon) {
    for (std::size_t time = *game_.objective.horizon; time-- > 0;) step_back(time);
    return shift_at_start();
  }
  const bool is_hidden = counts_.is_hidden(context);
  for (std::size_t round = 0; round < (is_hidden ? hidden_state_horizon : most_rounds); ++round) {
    step_back(0);
    double change = 0;
    for (const StateId state : now_.shifted) {
      for (std::size_t at = state * lengths_; at < (state + 1) * lengths_; ++at)
        change = std::max(change, now_.shifts[at] - later_.shifts[at]);
    }
    if (change <= settled_share * std::min(enough, leak) || shift_at_start() > enough)
      return shift_at_start();
  }
  return is_hidden ? shift_at_start() : enough;
}

}  // namespace assay
