#include "assay/learn/silent/silence.hpp"

#include <algorithm>
#include <numeric>

namespace assay {
namespace {

/// Two rows look alike if their frequencies overlap by this much. If one is thinner, any overlap will do.
constexpr double least_overlap = 0.5;
constexpr std::uint64_t least_compared_total = 8;
/// Fewer silent steps do not matter: in a run, and as a share of its steps.
constexpr double least_silent_steps = 1.5;
constexpr double least_silent_share = 0.25;
/// The chance of its second way from which a row forks.
constexpr double least_fork = 0.04;
/// Of all steps. It is low, as outputs that are only noise often fork by mistake.
constexpr double least_hidden_share = 0.2;

double overlap_of(const Hypothesis& hypothesis, StateId state, StateId other, InputId input) {
  const Hypothesis::Row& row = hypothesis.row(state, input);
  double overlap = 0;
  for (const Hypothesis::Edge& edge : hypothesis.edges_of(row)) {
    if (const Hypothesis::Edge* same = hypothesis.find_edge(other, {input, edge.output}))
      overlap +=
          std::min(1.0 * edge.count / row.total, 1.0 * same->count / hypothesis.row(other, input).total);
  }
  return overlap;
}

bool look_alike(const Hypothesis& hypothesis, StateId state, StateId other) {
  bool is_compared = false;
  for (const InputId input : hypothesis.inputs()) {
    const Hypothesis::Row& one = hypothesis.row(state, input);
    const Hypothesis::Row& two = hypothesis.row(other, input);
    if (one.is_untried() || two.is_untried()) continue;
    if (one.is_disabled() != two.is_disabled()) return false;
    if (one.is_disabled()) continue;
    const double overlap = overlap_of(hypothesis, state, other, input);
    const bool is_thin = std::min(one.total, two.total) < least_compared_total;
    if (is_thin ? overlap == 0 : overlap < least_overlap) return false;
    is_compared |= !is_thin;
  }
  return is_compared;
}

bool is_dead_end(const Hypothesis& hypothesis, StateId state) {
  for (const InputId input : hypothesis.inputs()) {
    if (hypothesis.row(state, input).total > 0 && !hypothesis.is_certain_loop(state, input)) return false;
  }
  return true;
}

}  // namespace

Silent Silence::steps_of(std::span<const double> visits) const {
  const auto per_run = [&](std::span<const double> by_row) {
    return std::transform_reduce(visits.begin(), visits.end(), by_row.begin(), 0.0);
  };
  const double steps = per_run(moves);
  if (per_run(chances) < std::max(least_silent_steps, least_silent_share * steps)) return Silent::few;
  return per_run(hidden_chances) >= least_hidden_share * steps ? Silent::hidden : Silent::forking;
}

std::optional<Silence> find_silence(const Hypothesis& hypothesis, std::size_t output_count) {
  if (hypothesis.input_count < 2) return std::nullopt;
  Silence silence{.outputs = std::vector<bool>(output_count)};
  std::vector<double> steps(hypothesis.input_count);
  for (std::size_t index = 0; index < hypothesis.rows.size(); ++index) {
    const Hypothesis::Row& row = hypothesis.rows[index];
    const StateId state = hypothesis.state_of(index);
    double chance = 0;
    StateId way;
    bool forks = false;
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(row)) {
      if (edge.count >= least_fork * row.total && !is_dead_end(hypothesis, edge.to)) {
        forks |= way.exists() && way != edge.to;
        way = edge.to;
      }
      if (edge.to == state || !look_alike(hypothesis, state, edge.to)) continue;
      chance += 1.0 * edge.count / row.total;
      steps[hypothesis.input_of(index)] += edge.count;
      silence.outputs[edge.output] = true;
    }
    silence.chances.push_back(chance);
    silence.hidden_chances.push_back(forks ? 0 : chance);
    silence.moves.push_back(hypothesis.is_certain_loop(state, hypothesis.input_of(index)) ? 0 : 1);
  }
  double runs = 0;
  for (const Hypothesis::Edge& start : hypothesis.starts) runs += start.count;
  if (std::reduce(steps.begin(), steps.end()) < least_silent_steps * runs) return std::nullopt;
  for (const InputId input : hypothesis.inputs()) {
    if (steps[input] > 0) silence.inputs.push_back(input);
  }
  std::ranges::stable_sort(silence.inputs, std::greater(), [&](InputId input) { return steps[input]; });
  return silence;
}

}  // namespace assay
