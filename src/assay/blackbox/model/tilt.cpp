#include "assay/blackbox/model/tilt.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace assay::blackbox {
namespace {

constexpr int search_rounds = 3;

/// The product's graph and starts with other probabilities.
struct Tilted {
  Mdp mdp;
  std::vector<Start> starts;
};

/// Exponential tilts of the observed frequencies. The resets are one more row, after the hypothesis's.
class Tilt {
 public:
  explicit Tilt(const ProductMdp& product) : product_(product), rows_(product.hypothesis.rows) {
    const auto edge_count = static_cast<std::uint32_t>(product.hypothesis.edges.size());
    Hypothesis::Row resets{edge_count,
                           edge_count + static_cast<std::uint32_t>(product.hypothesis.starts.size())};
    for (const auto& edge : product.hypothesis.edges) counts_.push_back(static_cast<double>(edge.count));
    for (const auto& start : product.hypothesis.starts) {
      counts_.push_back(static_cast<double>(start.count));
      resets.total += start.count;
    }
    rows_.push_back(resets);
    for (const auto& row : rows_) {
      for (const std::size_t edge : row.edge_indices()) frequency_.push_back(counts_[edge] / row.total);
    }
    std::erase_if(rows_, [](const auto& row) { return row.edge_indices().size() < 2; });
  }

  /// Spends the leeway on all rows together, where it moves the gain furthest in the given direction.
  Tilted along(const Play& play, const Mdp& from, std::span<const Start> starts, double direction,
               double leeway) {
    const Gradient gradient =
        gradient_of(from, starts, play.occupancy, product_.reward,
                    [&](StateId state, std::uint32_t time) { return play.values.at(time)[state]; });
    aim(gradient.by_transition, play.values, direction);
    spend(rows_, leeway);
    return result();
  }

  /// Spends `leeway()` on each row on its own, whether a strategy uses it or not.
  Tilted everywhere(double direction, auto leeway) {
    const Mdp& mdp = product_.mdp();
    std::vector<double> slope(mdp.transition_count());
    for (const StateId state : mdp.states()) {
      const double* const next = product_.values.at(std::size_t{product_.depth[state]} + 1);
      for (const ChoiceId choice : mdp.choices(state)) {
        for (const std::size_t transition : mdp.transitions(choice))
          slope[transition] = next[mdp.target[transition]];
      }
    }
    aim(slope, product_.values, direction);
    for (const auto& row : rows_) spend({&row, 1}, leeway());
    return result();
  }

 private:
  void aim(const std::vector<double>& by_transition, const ValueFunction& values, double direction) {
    tilted_ = frequency_;
    slope_.assign(counts_.size(), 0);
    for (std::size_t transition = 0; transition < by_transition.size(); ++transition) {
      const std::uint32_t edge = product_.objective.model_transition[transition];
      if (edge != Objective::no_transition) slope_[edge] += direction * by_transition[transition];
    }
    std::size_t edge = product_.hypothesis.edges.size();
    for (const Start& start : product_.objective.starts)
      slope_[edge++] = direction * values.at(0)[start.state];
    for (const auto& row : rows_) {
      double top = -std::numeric_limits<double>::infinity();
      for (const std::size_t at : row.edge_indices()) top = std::max(top, slope_[at]);
      for (const std::size_t at : row.edge_indices()) slope_[at] = (slope_[at] - top) / row.total;
    }
  }

  /// Returns the log-likelihood that it costs.
  double tilt(std::span<const Hypothesis::Row> rows, double strength) {
    double cost = 0;
    for (const auto& row : rows) {
      double sum = 0;
      for (const std::size_t edge : row.edge_indices()) {
        sum += tilted_[edge] = frequency_[edge] * std::exp(strength * slope_[edge]);
        cost -= counts_[edge] * strength * slope_[edge];
      }
      for (const std::size_t edge : row.edge_indices()) tilted_[edge] /= sum;
      cost += row.total * std::log(sum);
    }
    return cost;
  }

  void spend(std::span<const Hypothesis::Row> rows, double leeway) {
    double variance = 0;
    double scale = 0;
    for (const auto& row : rows) {
      double mean = 0;
      for (const std::size_t edge : row.edge_indices()) mean += frequency_[edge] * slope_[edge];
      for (const std::size_t edge : row.edge_indices()) {
        variance += counts_[edge] * (slope_[edge] - mean) * (slope_[edge] - mean);
      }
      scale += product_.span() / row.total;
    }
    // Outcomes that differ by rounding alone give no direction.
    if (leeway <= 0 || std::sqrt(variance) <= 1e-12 * scale) return;
    // The cost is near a power of the strength, so the secant method works well on their logs.
    double strength = std::sqrt(2 * leeway / variance);
    double cost = tilt(rows, strength);
    double power = 2;
    for (int round = 0; round < 12 && std::abs(cost / leeway - 1) > 0.02 && cost > 0; ++round) {
      const double factor = std::pow(leeway / cost, 1 / power);
      const double before = std::exchange(cost, tilt(rows, strength *= factor));
      power = std::clamp(std::log(cost / before) / std::log(factor), 1.0, 8.0);
    }
  }

  Tilted result() const {
    Tilted tilted{product_.mdp(), product_.objective.starts};
    for (std::size_t transition = 0; transition < tilted.mdp.transition_count(); ++transition) {
      const std::uint32_t edge = product_.objective.model_transition[transition];
      if (edge != Objective::no_transition) tilted.mdp.probability[transition] = tilted_[edge];
    }
    std::size_t edge = product_.hypothesis.edges.size();
    for (Start& start : tilted.starts) start.probability = tilted_[edge++];
    return tilted;
  }

  const ProductMdp& product_;
  std::vector<Hypothesis::Row> rows_;  ///< Those with more than one outcome.
  std::vector<double> counts_;
  std::vector<double> frequency_;
  std::vector<double> slope_;
  std::vector<double> tilted_;
};

}  // namespace

Alternative strongest_alternative(const ProductMdp& product, double leeway, Random& random) {
  Alternative strongest{product.best, product.best_gain};
  const auto is_least = [&](double gain) { return gain == product.range.lower; };
  if (std::ranges::all_of(std::span(product.values.at(0), product.mdp().state_count()), is_least))
    return strongest;
  Tilt tilt(product);
  Objective objective = product.objective;
  const auto best_play = [&](const Tilted& tilted) {
    objective.mdp.probability = tilted.mdp.probability;
    return Play(product, solve(objective), tilted.mdp, tilted.starts);
  };
  // Each search starts by spending about this share of the leeway on every single row.
  for (const double share : {0.0, 0.05, 0.15, 0.4, 1.0}) {
    Tilted tilted = tilt.everywhere(1, [&] { return 2 * random.uniform() * share * leeway; });
    Play play = best_play(tilted);
    for (int round = 0; round < search_rounds; ++round) {
      tilted = tilt.along(play, tilted.mdp, tilted.starts, 1, leeway);
      play = best_play(tilted);
      if (play.gain > strongest.gain) strongest = {play.policy, play.gain};
    }
  }
  return strongest;
}

double least_gain(const ProductMdp& product, const Play& play, double leeway) {
  Tilt tilt(product);
  Tilted tilted = tilt.along(play, product.mdp(), product.objective.starts, -1, leeway);
  for (int round = 1; round < search_rounds; ++round)
    tilted = tilt.along(Play(product, play.policy, tilted.mdp, tilted.starts), tilted.mdp, tilted.starts, -1,
                        leeway);
  return values_of(product, play.policy, tilted.mdp).after_reset(tilted.starts);
}

Solution cautious_policy(const ProductMdp& product) {
  constexpr double one_standard_error = 0.5;
  const Tilted tilted = Tilt(product).everywhere(-1, [] { return one_standard_error; });
  Objective wary = product.objective;
  wary.mdp = {};
  wary.model_transition.clear();
  for (const StateId state : product.mdp().states()) {
    // Any leak would spoil a loop that the strategy means to stay in, and a dead end has no row to doubt.
    const bool stays =
        product.is_dead_end[state] || (!wary.horizon && is_over(product, product.values, state, 0));
    for (const ChoiceId choice : product.mdp().choices(state)) {
      const double trust = stays ? 1 : 1 - 1 / (product.tries(choice) + 1);
      double leak = 0;
      for (const std::size_t transition : product.mdp().transitions(choice)) {
        const Hypothesis::Edge* const edge = product.edge(transition);
        const double kept = stays || edge == nullptr ? trust : trust * (1 - edge->doubt);
        wary.mdp.add_transition(product.mdp().target[transition], kept * tilted.mdp.probability[transition]);
        leak += (1 - kept) * tilted.mdp.probability[transition];
      }
      if (leak > 0) wary.mdp.add_transition(product.sink, leak);
      wary.mdp.end_choice();
    }
    wary.mdp.end_state();
  }
  return solve(wary);
}

}  // namespace assay::blackbox
