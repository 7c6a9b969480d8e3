#include "assay/learn/design/separation.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <map>
#include <ranges>

namespace assay {
namespace {

constexpr double later_step_weight = 0.9;
constexpr int separating_sweeps = 8;

/// States, by the output of their busiest entrance.
std::map<OutputId, std::vector<StateId>> rivals_of(const Hypothesis& hypothesis) {
  std::vector<std::pair<std::uint64_t, OutputId>> busiest(hypothesis.state_count);
  for (const auto* edges : {&hypothesis.starts, &hypothesis.edges}) {
    for (const Hypothesis::Edge& edge : *edges)
      busiest[edge.to] = std::max(busiest[edge.to], {edge.count, edge.output});
  }
  std::map<OutputId, std::vector<StateId>> rivals;
  for (const StateId state : hypothesis.states()) rivals[busiest[state].second].push_back(state);
  return rivals;
}

/// What one step does to tell its state from a rival.
struct OneStep {
  std::vector<double> shown;  ///< By row: the distance between their outputs.
  std::vector<double> open;   ///< By edge: the weight with which both take it, but to different states.

  void compare(const Hypothesis& hypothesis, std::span<const StateId> rivals, InputId input) {
    const auto root = [](const Hypothesis::Row& row, const Hypothesis::Edge& edge) {
      return std::sqrt(static_cast<double>(edge.count) / row.total);
    };
    double tried = 0;
    double refusing = 0;
    // The sums of those roots, by output and target. The target of nothing stands for all.
    boost::unordered_flat_map<std::pair<std::size_t, std::size_t>, double> roots;
    for (const StateId state : rivals) {
      const Hypothesis::Row& row = hypothesis.row(state, input);
      tried += row.is_untried() ? 0 : 1;
      refusing += row.is_disabled() ? 1 : 0;
      for (const Hypothesis::Edge& edge : hypothesis.edges_of(row)) {
        for (const StateId to : {edge.to, StateId()}) roots[{edge.output, to}] += root(row, edge);
      }
    }
    const double others = rivals.size() - 1;
    for (const StateId state : rivals) {
      const Hypothesis::Row& row = hypothesis.row(state, input);
      if (row.is_untried()) continue;
      double alike = row.is_disabled() ? refusing : 0;
      for (const std::size_t index : row.edge_indices()) {
        const Hypothesis::Edge& edge = hypothesis.edges[index];
        const double all = roots[{edge.output, StateId()}];
        alike += root(row, edge) * all;
        if (!hypothesis.is_certain_loop(state, input))
          open[index] = root(row, edge) * (all - roots[{edge.output, edge.to}]) / others;
      }
      shown[hypothesis.row_index(state, input)] = (tried - alike) / others;
    }
  }
};

}  // namespace

Separation separation_of(const Hypothesis& hypothesis) {
  OneStep step{std::vector<double>(hypothesis.rows.size()), std::vector<double>(hypothesis.edges.size())};
  for (const std::vector<StateId>& rivals : rivals_of(hypothesis) | std::views::values) {
    if (rivals.size() < 2) continue;
    for (const InputId input : hypothesis.inputs()) step.compare(hypothesis, rivals, input);
  }
  Separation found{std::vector<double>(hypothesis.state_count), step.shown};
  for (int sweep = 0; sweep < separating_sweeps; ++sweep) {
    for (std::size_t row = hypothesis.rows.size(); row-- > 0;) {
      double later = 0;
      for (const std::size_t edge : hypothesis.rows[row].edge_indices())
        later += step.open[edge] * found.by_state[hypothesis.edges[edge].to];
      found.by_row[row] = step.shown[row] + later_step_weight * later;
      double& best = found.by_state[hypothesis.state_of(row)];
      best = std::max(best, found.by_row[row]);
    }
  }
  return found;
}

}  // namespace assay
