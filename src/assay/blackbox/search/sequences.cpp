#include "assay/blackbox/search/sequences.hpp"

#include <algorithm>
#include <cmath>

#include "assay/blackbox/constants.hpp"

namespace assay::blackbox {

Sequences::Sequences(const ProductMdp& product, const Routes& routes, RunLimit limit,
                     std::optional<std::uint32_t> depth, double search_steps)
    : product_(product),
      routes_(routes),
      limit_(limit),
      depth_(depth),
      inputs_(product.hypothesis.input_count),
      telling_chance_(
          std::clamp(product.slack(product.best_gain) / product.span(), least_hidden_risk, least_reach)) {
  for (std::uint32_t length = 0; length <= most_levels; ++length) {
    least_chance_[length] =
        length <= depth.value_or(0) ? least_hidden_risk
        : length <= usual_depth && search_steps < 2 * most_steps_for_luck && affords_luck(length)
            ? telling_chance_
            : least_reach;
  }
  // Beyond the budget of any campaign, and still small in memory.
  constexpr double most_counters = 3e7;
  const auto states = static_cast<double>(product.mdp().state_count());
  for (std::uint32_t length = 1; length <= std::min(most_levels, limit.usual); ++length) {
    const double words = std::pow(inputs_, length);
    const bool is_wanted =
        length <= depth.value_or(1) || words * static_cast<double>(origins(length)) <= most_sequences;
    if (!is_wanted ||
        (length > 1 &&
         words * states > (length <= depth.value_or(usual_depth) ? most_counters : 20 * most_sequences)))
      break;
    tries_.emplace_back(static_cast<std::size_t>(words * states));
  }
}

Sequences::Window Sequences::at(StateId state) {
  Window window;
  window.fill(none);
  window[0] = state;
  return window;
}

Sequences::Window Sequences::after(const Window& window, InputId input, StateId next) const {
  Window later = at(next);
  // A run that came to its end by chance has not tried the rest of a sequence.
  if (product_.is_final[next] && likeliest_next(product_, routes_, StateId(window[0]), input) != next)
    return later;
  for (std::size_t sent = 1; sent < tries_.size() && window[sent - 1] != none; ++sent)
    later[sent] = static_cast<std::uint32_t>(window[sent - 1] * inputs_ + input);
  return later;
}

void Sequences::add(const Window& window, InputId input, double tries) {
  for (std::size_t sent = 0; sent < tries_.size() && window[sent] != none; ++sent)
    tries_[sent][window[sent] * inputs_ + input] += static_cast<float>(tries);
  if (open_.empty() || window[open_.size() - 1] == none) return;
  std::size_t index = window[open_.size() - 1] * inputs_ + input;
  // A run that is only planned counts by its chance, and a small rest is not worth another.
  const float open = open_.back()[index];
  const float closed = open - tries < least_reach ? open : static_cast<float>(tries);
  open_tries_ -= closed;
  for (std::size_t sent = open_.size(); sent-- > 0; index /= inputs_) open_[sent][index] -= closed;
}

void Sequences::count(const Paths& paths) {
  for (std::size_t run = 0; run < paths.size(); ++run) {
    if (paths[run].empty()) continue;
    Window window = at(paths[run].front().from);
    for (const Move& move : paths[run]) {
      add(window, product_.input[move.choice], 1);
      window = after(window, product_.input[move.choice], product_.mdp().target[move.transition]);
    }
  }
}

/// Whether the sequences that few runs get to, or through, are cheap enough to wait for.
bool Sequences::affords_luck(std::uint32_t length) const {
  double steps = 0;
  for (const StateId state : routes_.order) {
    const Indices<ChoiceId> choices = product_.mdp().choices(state);
    double survival = 0;
    for (const ChoiceId choice : choices)
      survival += routes_.after[choice].survival / static_cast<double>(choices.size());
    const double chance = routes_.to[state].chance * std::pow(survival, length - 1.0);
    if (chance >= telling_chance_ && chance < least_reach)
      steps += (routes_.to[state].steps + length) / chance;
  }
  return steps * tries_per_sequence * std::pow(inputs_, length) <= most_steps_for_luck;
}

bool Sequences::is_origin(StateId state, std::uint32_t length) const {
  const std::uint32_t steps = routes_.steps_to(state);
  // No reset is wasted, whichever start it leads to.
  const double least = routes_.to[state].from.exists() ? least_chance_[length]
                                                       : std::min(least_chance_[length], telling_chance_);
  return routes_.to[state].chance >= least && steps <= limit_.usual && steps + length <= limit_.hard;
}

std::size_t Sequences::origins(std::uint32_t length) const {
  return std::ranges::count_if(routes_.order, [&](StateId state) { return is_origin(state, length); });
}

double Sequences::open_below(std::uint32_t sent, std::size_t index, StateId state, double chance) {
  double total = 0;
  for (const ChoiceId choice : product_.mdp().choices(state)) {
    if (!product_.input[choice].exists()) continue;
    const std::size_t next = index * inputs_ + product_.input[choice];
    const Routes::Successor& successor = routes_.after[choice];
    double open = 0;
    if (sent + 1 == open_.size()) {
      open = std::max(tries_per_sequence - tries_[sent][next], 0.0);
    } else if (chance * successor.survival >= least_chance_[open_length_]) {
      open = open_below(sent + 1, next, successor.state, chance * successor.survival);
    } else if (chance * successor.survival >= telling_chance_) {
      whole_length_ = std::min(whole_length_, open_length_ - 1);
    }
    total += open_[sent][next] = static_cast<float>(open);
  }
  return total;
}

void Sequences::open_shortest() {
  for (open_tries_ = 0; open_tries_ == 0 && ++open_length_ <= tries_.size();) {
    open_.resize(open_length_);
    for (std::size_t sent = 0; sent < open_length_; ++sent) open_[sent].assign(tries_[sent].size(), 0);
    for (const StateId state : routes_.order) {
      if (is_origin(state, open_length_))
        open_tries_ +=
            open_below(0, state, state, routes_.to[state].from.exists() ? routes_.to[state].chance : 1);
    }
  }
  if (open_tries_ > 0) return;
  open_length_ = static_cast<std::uint32_t>(tries_.size() + 1);
  open_.clear();
}

double Sequences::open_after(const Window& window, std::uint32_t sent, InputId input) const {
  return sent < open_.size() && window[sent] != none ? open_[sent][window[sent] * inputs_ + input] : 0;
}

double Sequences::novelty(const Window& window, InputId input) const {
  double novelty = 0;
  for (std::size_t sent = 0; sent < tries_.size() && window[sent] != none; ++sent)
    novelty += 1 / (1.0 + tries_[sent][window[sent] * inputs_ + input]);
  return novelty / static_cast<double>(tries_.size());
}

}  // namespace assay::blackbox
