#include "assay/blackbox/doubt/rival.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

namespace assay {
namespace {

/// Each search starts by spending about this share of the leeway on every single row.
constexpr std::array starting_shares{0.0, 0.05, 0.15, 0.4, 1.0};
constexpr int search_rounds = 3;
/// Caution moves a row by about one standard error, and adds this many failures that were never seen.
constexpr double cautious_leeway = 0.5;
constexpr double cautious_failures = 1;

/// Exponential tilts of the observed frequencies. The resets are one more row, after the hypothesis's.
class Tilt {
 public:
  explicit Tilt(const Game& game) : game_(game), rows_(game.hypothesis.rows) {
    const auto edge_count = static_cast<std::uint32_t>(game.hypothesis.edges.size());
    Hypothesis::Row resets{edge_count,
                           edge_count + static_cast<std::uint32_t>(game.hypothesis.starts.size())};
    for (const auto& edge : game.hypothesis.edges) counts_.push_back(static_cast<double>(edge.count));
    for (const auto& start : game.hypothesis.starts) {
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
  Chances along(const Traffic& traffic, const Prospects& prospects, double direction, double leeway) {
    aim(traffic.slope, prospects, direction);
    spend(rows_, leeway);
    return chances();
  }

  /// Spends `leeway()` on each row on its own, whether a strategy uses it or not.
  Chances everywhere(const Prospects& prospects, double direction, auto leeway) {
    const Mdp& mdp = game_.mdp();
    std::vector<double> slope(mdp.transition_count());
    for (const StateId state : mdp.states()) {
      const double* const next = prospects.at(std::size_t{game_.depth[state]} + 1);
      for (const ChoiceId choice : mdp.choices(state)) {
        for (const std::size_t transition : mdp.transitions(choice))
          slope[transition] = next[mdp.target[transition]];
      }
    }
    aim(slope, prospects, direction);
    for (const auto& row : rows_) spend({&row, 1}, leeway());
    return chances();
  }

 private:
  void aim(const std::vector<double>& by_transition, const Prospects& prospects, double direction) {
    tilted_ = frequency_;
    slope_.assign(counts_.size(), 0);
    for (std::size_t transition = 0; transition < by_transition.size(); ++transition) {
      const std::uint32_t edge = game_.objective.model_transition[transition];
      if (edge != Objective::no_transition) slope_[edge] += direction * by_transition[transition];
    }
    std::size_t edge = game_.hypothesis.edges.size();
    for (const Start& start : game_.objective.starts)
      slope_[edge++] = direction * prospects.at(0)[start.state];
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
      scale += (game_.range.upper - game_.range.lower) / row.total;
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

  Chances chances() const {
    Chances chances = observed_chances(game_);
    for (std::size_t transition = 0; transition < chances.of_transition.size(); ++transition) {
      const std::uint32_t edge = game_.objective.model_transition[transition];
      if (edge != Objective::no_transition) chances.of_transition[transition] = tilted_[edge];
    }
    chances.of_start.assign(tilted_.begin() + std::ssize(game_.hypothesis.edges), tilted_.end());
    return chances;
  }

  const Game& game_;
  std::vector<Hypothesis::Row> rows_;  ///< Those with more than one outcome.
  std::vector<double> counts_;
  std::vector<double> frequency_;
  std::vector<double> slope_;
  std::vector<double> tilted_;
};

Chances tilted_for(const Game& game, Tilt& tilt, const Solution& policy, const Chances& from,
                   double direction, double leeway) {
  const Prospects prospects(game, policy, from);
  return tilt.along(traffic(game, policy, from, prospects), prospects, direction, leeway);
}

}  // namespace

Rival strongest_rival(const Game& game, double leeway, Random& random) {
  const Prospects observed(game, game.solution, observed_chances(game));
  Rival strongest{game.solution, observed.total()};
  Tilt tilt(game);
  Objective objective = game.objective;
  const auto best_policy = [&](const Chances& chances) {
    objective.mdp.probability = chances.of_transition;
    return solve(objective);
  };
  for (const double share : starting_shares) {
    Chances chances = tilt.everywhere(observed, 1, [&] { return 2 * random.uniform() * share * leeway; });
    Solution policy = best_policy(chances);
    for (int round = 0; round < search_rounds; ++round) {
      chances = tilted_for(game, tilt, policy, chances, 1, leeway);
      policy = best_policy(chances);
      const double gain = Prospects(game, policy, chances).total();
      if (gain > strongest.gain) strongest = {policy, gain};
    }
  }
  return strongest;
}

double least_gain(const Game& game, const Solution& policy, double leeway) {
  Tilt tilt(game);
  Chances chances = observed_chances(game);
  for (int round = 0; round < search_rounds; ++round)
    chances = tilted_for(game, tilt, policy, chances, -1, leeway);
  return Prospects(game, policy, chances).total();
}

Solution cautious_policy(const Game& game) {
  const Prospects observed(game, game.solution, observed_chances(game));
  const Chances chances = Tilt(game).everywhere(observed, -1, [] { return cautious_leeway; });
  Objective wary = game.objective;
  wary.mdp = {};
  wary.model_transition.clear();
  for (const StateId state : game.mdp().states()) {
    // Any leak would spoil a loop that the strategy means to stay in, and a dead end has no row to doubt.
    const bool stays = game.is_dead_end[state] || (!wary.horizon && is_over(game, observed, state, 0));
    for (const ChoiceId choice : game.mdp().choices(state)) {
      const double trust = stays ? 1 : 1 - cautious_failures / (game.tries(choice) + 1);
      double leak = 0;
      for (const std::size_t transition : game.mdp().transitions(choice)) {
        const Hypothesis::Edge* const edge = game.edge(transition);
        const double kept = stays || edge == nullptr ? trust : trust * (1 - edge->doubt);
        wary.mdp.add_transition(game.mdp().target[transition], kept * chances.of_transition[transition]);
        leak += (1 - kept) * chances.of_transition[transition];
      }
      if (leak > 0) wary.mdp.add_transition(game.sink, leak);
      wary.mdp.end_choice();
    }
    wary.mdp.end_state();
  }
  return solve(wary);
}

}  // namespace assay
