#include <algorithm>

#include "assay/learn/design/tour.hpp"

namespace assay {
namespace {

/// The share of the steps after an edge with an unsure target that is uniformly random.
constexpr double probe_randomness = 0.6;
constexpr double probed_doubt = 0.01;
/// A rule picks uniformly from a list, so chances are rounded to a list this many times the inputs' number.
constexpr std::size_t slots_per_input = 4;
constexpr std::size_t least_slots = 32;

/// Systematic sampling: each input's expected share of the list is exact.
std::vector<InputId> listed(std::span<const double> share, double randomness, Random& random) {
  const std::size_t slots = std::max(least_slots, slots_per_input * share.size());
  std::vector<InputId> inputs;
  inputs.reserve(slots + 1);
  double filled = random.uniform();
  for (std::size_t input = 0; input < share.size(); ++input) {
    filled += slots * ((1 - randomness) * share[input] + randomness / share.size());
    inputs.resize(static_cast<std::size_t>(filled), InputId(input));
  }
  return inputs;
}

}  // namespace

Strategy strategy_of(const Hypothesis& hypothesis, const Alphabet& alphabet, const Tour& tour,
                     const Gait& gait, Random& random) {
  // A memory is a state and the number of probing steps still to take.
  const auto memory_of = [&](StateId state, std::size_t probes) {
    return state.exists() ? MemoryId(probes * hypothesis.state_count + state) : MemoryId();
  };
  const auto memory_after = [&](const Hypothesis::Edge& edge, std::size_t probes) {
    const bool is_unsure = edge.count < gait.probed_count || edge.doubt > probed_doubt;
    return memory_of(edge.to, probes > 0 ? probes - 1 : is_unsure ? gait.probe_steps : 0);
  };

  Strategy strategy{.alphabet = alphabet};
  strategy.start.resize(alphabet.outputs.size());
  for (const Hypothesis::Edge& start : hypothesis.starts)
    strategy.start[start.output] = memory_after(start, 0);
  if (gait.recovers) {
    for (const StateId usual : usual_targets(hypothesis, alphabet.outputs.size()))
      strategy.recovery.push_back(memory_of(usual, gait.probe_steps));
  }
  for (std::size_t probes = 0; probes <= gait.probe_steps; ++probes) {
    for (const StateId state : hypothesis.states()) {
      Strategy::Memory& memory = strategy.memories.emplace_back();
      const auto share =
          std::span(tour.share).subspan(state * hypothesis.input_count, hypothesis.input_count);
      memory.rules.emplace_back(0, listed(share, probes > 0 ? probe_randomness : 0, random));
      memory.stop = probes > 0 ? 0 : tour.stop[state];
      for (const InputId input : hypothesis.inputs()) {
        for (const Hypothesis::Edge& edge : hypothesis.edges_of(hypothesis.row(state, input))) {
          memory.edges.push_back({{input, edge.output}, memory_after(edge, probes)});
        }
      }
    }
  }
  return strategy;
}

}  // namespace assay
