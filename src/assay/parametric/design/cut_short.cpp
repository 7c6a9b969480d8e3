#include "assay/parametric/design/cut_short.hpp"

#include <algorithm>
#include <cmath>

namespace assay {
namespace {

constexpr std::size_t most_histories = 256;

double log_odds(double probability) {
  return std::log(probability / (1 - probability));
}

/// Unrolls a strategy whose memories are states into a tree of histories, breadth first. Past the tree's
/// leaves, outputs lead back to the states' memories.
class Unrolling {
 public:
  Unrolling(const Strategy& base, const ParametricModel& model, const RowTally& tally,
            const Contrast& contrast)
      : base_(base),
        model_(model),
        tally_(tally),
        contrast_(contrast),
        tree_(base),
        shown_(base.memories.size()) {
    for (const OutputId output : base.alphabet.outputs.ids()) {
      if (base.recovery[output].exists()) shown_[base.recovery[output]].push_back(output);
    }
  }

  Strategy until(double enough) && {
    for (const Start& start : model_.model.starts) {
      const MemoryId root = add({start.state, 0, log_odds(contrast_.p_holds)});
      for (const OutputId output : shown_[start.state]) tree_.start[output] = root;
    }
    for (std::size_t index = 0; index < histories_.size(); ++index) {
      const History history = histories_[index];
      if (history.time > 0 && std::abs(history.log_odds) >= enough) continue;
      const std::span<const InputId> inputs = base_.inputs_at(MemoryId(history.state), history.time);
      Strategy::Memory memory{.rules = {{0, {inputs.begin(), inputs.end()}}}};
      if (histories_.size() < most_histories) memory.edges = branch(history, inputs);
      tree_.memories[base_.memories.size() + index] = std::move(memory);
    }
    return std::move(tree_);
  }

 private:
  struct History {
    StateId state;
    std::uint32_t time = 0;
    double log_odds = 0;
  };

  MemoryId add(const History& history) {
    histories_.push_back(history);
    tree_.memories.emplace_back();
    return MemoryId(tree_.memories.size() - 1);
  }

  /// Steps count as independent given the side. That can only end a run a little early or late.
  std::vector<Strategy::Edge> branch(const History& history, std::span<const InputId> inputs) {
    const Mdp& mdp = model_.model.mdp;
    std::vector<Strategy::Edge> edges;
    for (const ChoiceId choice : mdp.choices(history.state)) {
      const InputId input = tally_.input_of(choice);
      if (!std::ranges::contains(inputs, input)) continue;
      for (const std::size_t transition : mdp.transitions(choice)) {
        const FunctionId function = model_.probability[transition];
        const double ratio = contrast_.if_holds.mean[function] / contrast_.if_fails.mean[function];
        const double change = contrast_.matters[function] ? std::log(ratio) : 0;
        const MemoryId next = add({mdp.target[transition], history.time + 1, history.log_odds + change});
        for (const OutputId output : shown_[mdp.target[transition]]) edges.push_back({{input, output}, next});
      }
    }
    std::ranges::sort(edges, {}, &Strategy::Edge::step);
    return edges;
  }

  const Strategy& base_;
  const ParametricModel& model_;
  const RowTally& tally_;
  const Contrast& contrast_;
  Strategy tree_;
  std::vector<std::vector<OutputId>> shown_;  ///< By state.
  std::vector<History> histories_;
};

}  // namespace

Route cut_short(Route route, const ParametricModel& model, const RowTally& tally, const Contrast& contrast,
                double confidence) {
  route.experiment.strategy = std::make_shared<Strategy>(
      Unrolling(*route.experiment.strategy, model, tally, contrast).until(log_odds(confidence)));
  return route;
}

}  // namespace assay
