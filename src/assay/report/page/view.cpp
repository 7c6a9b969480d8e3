#include "assay/report/page/view.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>

#include "assay/model/counts.hpp"
#include "assay/model/output.hpp"
#include "assay/report/used_rules.hpp"

namespace assay {
namespace {

/// Far more than it takes to mark the states of a view.
constexpr std::size_t most_situations = 100'000;
/// Past this many, only the arrows that hold a view together or that the strategy takes are drawn.
constexpr std::size_t most_arrows = 8'000;

ChoiceId choice_of(const Model& model, StateId state, std::string_view input) {
  for (const ChoiceId choice : model.mdp.choices(state)) {
    if (model.input[choice].exists() && model.alphabet.inputs[model.input[choice]] == input) return choice;
  }
  return {};
}

std::vector<StateId> path_of(const Model& model, std::span<const std::string> run) {
  std::vector<StateId> path;
  std::vector<StateId> candidates;
  candidates.reserve(model.starts.size());
  for (const Start& start : model.starts) candidates.push_back(start.state);
  for (std::size_t at = 0; at < run.size(); at += 2) {
    const auto state =
        std::ranges::find_if(candidates, [&](StateId next) { return output_text(model, next) == run[at]; });
    if (state == candidates.end()) break;
    path.push_back(*state);
    const ChoiceId choice = at + 1 < run.size() ? choice_of(model, *state, run[at + 1]) : ChoiceId();
    if (!choice.exists()) break;
    candidates.clear();
    for (const std::size_t transition : model.mdp.transitions(choice))
      candidates.push_back(model.mdp.target[transition]);
  }
  return path;
}

class ViewBuilder {
 public:
  ViewBuilder(const Model& model, const Marks& marks, bool only_strategy)
      : model_(model), marks_(marks), only_strategy_(only_strategy) {}

  View build() && {
    for (const Start& start : model_.starts) {
      if (const auto node = node_of(start.state, 0)) view_.nodes[*node].is_start = true;
    }
    // The list grows as it is walked.
    for (std::size_t node = 0; node < view_.nodes.size(); ++node) {
      for (const ChoiceId choice : model_.mdp.choices(view_.nodes[node].state)) add_choice(node, choice);
    }
    mark_path();
    if (view_.arrows.size() > most_arrows) {
      std::erase_if(view_.arrows,
                    [](const View::Arrow& arrow) { return !arrow.is_first_way_in && !arrow.is_used; });
      view_.arrows.resize(std::min(view_.arrows.size(), 2 * most_arrows));
      view_.is_cut_short = true;
    }
    return std::move(view_);
  }

 private:
  std::optional<std::size_t> node_of(StateId state, std::size_t depth) {
    if (state == model_.unknown) return std::nullopt;
    if (const auto known = nodes_.find(state); known != nodes_.end()) return known->second;
    if (view_.nodes.size() >= most_viewed_states && !std::ranges::contains(marks_.path, state)) {
      view_.is_cut_short = true;
      return std::nullopt;
    }
    view_.nodes.push_back({state, depth});
    return nodes_[state] = view_.nodes.size() - 1;
  }

  void add_choice(std::size_t from, ChoiceId choice) {
    const bool is_used = marks_.choices.contains(choice);
    if (!model_.input[choice].exists() || (only_strategy_ && !is_used)) return;
    const bool thin = is_thin(model_, choice);
    for (const std::size_t transition : model_.mdp.transitions(choice)) {
      const std::size_t known_nodes = view_.nodes.size();
      const auto to = node_of(model_.mdp.target[transition], view_.nodes[from].depth + 1);
      if (!to) continue;
      const auto [entry, is_new] = arrows_.try_emplace({from, *to}, view_.arrows.size());
      if (is_new) view_.arrows.push_back({.from = from, .to = *to, .is_first_way_in = *to == known_nodes});
      View::Arrow& arrow = view_.arrows[entry->second];
      arrow.steps.emplace(is_used ? arrow.steps.begin() : arrow.steps.end(), model_.input[choice],
                          model_.mdp.probability[transition]);
      arrow.is_thin &= thin;
      arrow.is_used |= is_used;
      arrow.is_changed |= marks_.changed.contains(choice);
    }
  }

  void mark_path() {
    std::optional<std::size_t> last;
    for (const StateId state : marks_.path) {
      const auto node = nodes_.find(state);
      if (node == nodes_.end()) return;
      view_.nodes[node->second].is_on_path = true;
      if (const auto arrow = last ? arrows_.find({*last, node->second}) : arrows_.end();
          arrow != arrows_.end()) {
        view_.arrows[arrow->second].is_on_path = true;
      }
      last = node->second;
    }
  }

  const Model& model_;
  const Marks& marks_;
  bool only_strategy_;
  View view_;
  std::unordered_map<std::size_t, std::size_t> nodes_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> arrows_;
};

}  // namespace

Marks mark_strategy(const Model& model, const Strategy& strategy, std::span<const std::string> example_run) {
  using Situation = std::tuple<StateId, MemoryId, std::uint32_t>;
  std::set<Situation> seen;
  std::vector<Situation> queue;
  const auto reach = [&](StateId state, MemoryId memory, std::uint32_t time) {
    if (memory.exists() && seen.emplace(state, memory, time).second) queue.emplace_back(state, memory, time);
  };
  const auto output = [&](StateId state) {
    return strategy.alphabet.outputs.find(output_text(model, state));
  };
  for (const Start& start : model.starts) reach(start.state, strategy.after_reset(output(start.state)), 0);

  Marks marks{.path = path_of(model, example_run)};
  // In continuous time, any of a memory's rules may be the one that applies.
  const bool is_timed = strategy.tick > 0;
  const std::uint32_t last_time = is_timed ? 0 : last_change(strategy);
  for (std::size_t at = 0; at < std::min(queue.size(), most_situations); ++at) {
    const auto [state, memory, time] = queue[at];
    std::set<InputId> inputs(std::from_range, strategy.inputs_at(memory, time));
    if (is_timed) {
      for (const Strategy::Rule& rule : strategy.memories[memory].rules) inputs.insert_range(rule.inputs);
    }
    for (const InputId input : inputs) {
      const ChoiceId choice = choice_of(model, state, strategy.alphabet.inputs[input]);
      if (!choice.exists()) continue;
      marks.choices.insert(choice);
      for (const std::size_t transition : model.mdp.transitions(choice)) {
        const StateId next = model.mdp.target[transition];
        reach(next, strategy.after(memory, {input, output(next)}), std::min(time + 1, last_time));
      }
    }
  }
  return marks;
}

void mark_change(const Model& model, std::span<const std::string> run, Marks& marks) {
  if (run.size() < 3) return;
  std::vector<std::string> taken{run.front()};
  for (std::size_t at = 2; at + 1 < run.size(); at += 2) {
    if (run[at] != disabled_reply) taken.insert(taken.end(), {run[at - 1], run[at]});
  }
  const std::vector<StateId> path = path_of(model, taken);
  if (2 * path.size() < taken.size()) return;
  const ChoiceId choice = choice_of(model, path.back(), run[run.size() - 2]);
  if (choice.exists()) marks.changed.insert(choice);
}

View whole_view(const Model& model, const Marks& marks) {
  return ViewBuilder(model, marks, false).build();
}

View strategy_view(const Model& model, const Marks& marks) {
  return ViewBuilder(model, marks, true).build();
}

}  // namespace assay
