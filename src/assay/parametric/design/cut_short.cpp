#include "assay/parametric/design/cut_short.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr std::size_t most_histories = 256;

double log_odds(double probability) {
  return std::log(probability / (1 - probability));
}

/// Steps count as independent given the side. That can only end a run a little early or late.
double change_in_odds(const Study& study, const Contrast& contrast, StateId from, InputId input, StateId to) {
  const Mdp& mdp = study.model().model.mdp;
  for (const std::size_t transition : mdp.transitions(study.observer().choice(from, input))) {
    const FunctionId function = study.model().probability[transition];
    if (mdp.target[transition] == to && contrast.matters[function])
      return std::log(contrast.if_holds.mean[function] / contrast.if_fails.mean[function]);
  }
  return 0;
}

}  // namespace

/// Unrolls the strategy into a tree of histories, breadth first. Its leaves lead back into the strategy.
Route cut_short(Route route, const Study& study, const Contrast& contrast, double p_holds) {
  struct History {
    MemoryId memory;
    std::uint32_t time = 0;
    double log_odds = 0;
  };
  const Strategy& base = *route.experiment.strategy;
  Strategy tree = base;
  std::vector<History> histories;
  const auto add = [&](const History& history) {
    histories.push_back(history);
    return MemoryId(base.memories.size() + histories.size() - 1);
  };
  for (MemoryId& start : tree.start) {
    if (start.exists()) start = add({start, 0, log_odds(p_holds)});
  }
  while (tree.memories.size() < base.memories.size() + histories.size()) {
    const auto [own, time, odds] = histories[tree.memories.size() - base.memories.size()];
    Strategy::Memory& memory = tree.memories.emplace_back();
    if (time > 0 && std::abs(odds) >= log_odds(study.terms().confidence)) continue;
    const std::span<const InputId> inputs = base.inputs_at(own, time);
    memory = {{{0, {inputs.begin(), inputs.end()}}}, base.memories[own].edges};
    if (histories.size() >= most_histories) continue;
    for (auto& [step, to] : memory.edges) {
      if (!std::ranges::contains(inputs, step.input)) continue;
      to = add({to, time + 1,
                odds + change_in_odds(study, contrast, route.state[own], step.input, route.state[to])});
    }
  }
  route.experiment.strategy = std::make_shared<Strategy>(std::move(tree));
  return route;
}

}  // namespace assay
