#include "assay/learn/influence.hpp"

#include <cmath>
#include <utility>

namespace assay {
namespace {

/// Runs are followed until this share of them is left, or for this many steps.
constexpr double negligible_mass = 1e-4;
constexpr std::uint32_t longest_run = 1000;

/// Follows the strategy forwards for how likely each state is, then backwards for what it is worth.
class Gradient {
 public:
  Gradient(const Hypothesis& hypothesis, const Objective& objective, const Solution& solution)
      : objective_(objective), solution_(solution), by_edge_(hypothesis.edges.size()) {
    result_.visits.resize(hypothesis.rows.size());
    go_forwards();
    go_backwards();
    for (const Hypothesis::Row& row : hypothesis.rows) result_.variance.push_back(variance_of(row));
  }

  Influence take() && { return std::move(result_); }

 private:
  struct Presence {
    StateId state;
    ChoiceId choice;  ///< Nothing if the run ends here.
    double mass = 0;
  };

  void go_forwards() {
    const Mdp& mdp = objective_.mdp;
    std::vector<double> mass(mdp.state_count());
    std::vector<StateId> reached;
    const auto arrive = [&](StateId state, double share) {
      if (mass[state] == 0 && share > 0) reached.push_back(state);
      mass[state] += share;
    };
    for (const Start& start : objective_.starts) arrive(start.state, start.probability);
    for (std::uint32_t time = 0; !reached.empty(); ++time) {
      double left = 0;
      for (const StateId state : reached) left += mass[state];
      const bool is_last = time == objective_.horizon || time == longest_run || left < negligible_mass;
      std::vector<Presence>& layer = layers_.emplace_back();
      for (const StateId state : std::exchange(reached, {})) {
        const bool ends = is_last || is_finished(objective_, solution_, state);
        layer.push_back(
            {state, ends ? ChoiceId() : solution_.choice(state, time), std::exchange(mass[state], 0)});
      }
      for (const auto& [state, choice, share] : layer) {
        if (!choice.exists() || !objective_.model_choice[choice].exists()) continue;
        result_.steps += share;
        result_.visits[objective_.model_choice[choice]] += share;
        for (const std::size_t at : mdp.transitions(choice))
          arrive(mdp.target[at], share * mdp.probability[at]);
      }
    }
  }

  void go_backwards() {
    const Mdp& mdp = objective_.mdp;
    std::vector<double> now(mdp.state_count());
    std::vector<double> next(mdp.state_count());
    chance_.resize(by_edge_.size());
    for (std::size_t time = layers_.size(); time-- > 0; std::swap(now, next)) {
      for (const auto& [state, choice, share] : layers_[time]) {
        now[state] = time == objective_.horizon ? objective_.payoff[state] : solution_.value(state);
        if (!choice.exists() || !objective_.model_choice[choice].exists()) continue;
        now[state] = objective_.reward.empty() ? 0 : objective_.reward[choice];
        for (const std::size_t at : mdp.transitions(choice)) {
          now[state] += mdp.probability[at] * next[mdp.target[at]];
          const std::uint32_t edge = objective_.model_transition[at];
          if (edge == Objective::no_transition) continue;
          by_edge_[edge] += share * next[mdp.target[at]];
          chance_[edge] = mdp.probability[at];
        }
      }
    }
    for (const Start& start : objective_.starts) result_.value += start.probability * next[start.state];
  }

  double variance_of(const Hypothesis::Row& row) const {
    double mean = 0;
    double variance = 0;
    for (const std::size_t edge : row.edge_indices()) mean += chance_[edge] * by_edge_[edge];
    for (const std::size_t edge : row.edge_indices()) {
      variance += chance_[edge] * (by_edge_[edge] - mean) * (by_edge_[edge] - mean);
    }
    // No small change of a probability moves an infinite value.
    return std::isfinite(variance) ? variance : 0;
  }

  const Objective& objective_;
  const Solution& solution_;
  std::vector<std::vector<Presence>> layers_;  ///< By time.
  std::vector<double> by_edge_;
  std::vector<double> chance_;  ///< By edge.
  Influence result_;
};

}  // namespace

Influence influence(const Hypothesis& hypothesis, const Objective& objective, const Solution& solution) {
  return Gradient(hypothesis, objective, solution).take();
}

double total_variance(const Hypothesis& hypothesis, const Influence& influence) {
  double total = 0;
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    total += influence.variance[row] / (hypothesis.rows[row].total + 1);
  }
  return total;
}

}  // namespace assay
