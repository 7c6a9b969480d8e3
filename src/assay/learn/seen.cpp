#include "assay/learn/seen.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <optional>

#include "assay/learn/sequels.hpp"

namespace assay {
namespace {

/// A pooled state, and the output that led there.
using Shown = std::pair<std::size_t, std::size_t>;

/// How often each shown state took each edge of its pooled state, and refused each of its rows.
struct OwnCounts {
  OwnCounts(const Hypothesis& pooled, const RunStore& runs) {
    for (const auto& [sequel, count] : count_sequels(pooled, runs)) {
      if (sequel.edge == Sequel::refusal) {
        refusals[{sequel.row, sequel.before.output}] += count;
      } else {
        edges[{sequel.edge, sequel.before.output}] += count;
      }
    }
  }

  /// By the index of the edge or row, and the output.
  boost::unordered_flat_map<Shown, std::uint64_t> edges;
  boost::unordered_flat_map<Shown, std::uint64_t> refusals;
};

class OutputsApart final : public Merger {
 public:
  explicit OutputsApart(std::unique_ptr<Merger> merger) : merger_(std::move(merger)) {}

  Hypothesis merge(const RunStore& runs, const Alphabet& alphabet) override {
    return outputs_apart(merger_->merge(runs, alphabet), runs, TriedRow::own_counts);
  }

 private:
  std::unique_ptr<Merger> merger_;
};

/// None if the model has no such step, as past an absorbing output.
std::optional<std::size_t> transition_of(const Model& model, StateId state, Step step) {
  for (const ChoiceId choice : model.mdp.choices(state)) {
    if (model.input[choice] != step.input) continue;
    for (const std::size_t transition : model.mdp.transitions(choice)) {
      if (model.output[model.mdp.target[transition]] == step.output) return transition;
    }
  }
  return {};
}

}  // namespace

Hypothesis outputs_apart(const Hypothesis& pooled, const RunStore& runs, TriedRow tried) {
  const OwnCounts own(pooled, runs);
  const auto count_in = [](const auto& counts, Shown key) {
    const auto found = counts.find(key);
    return found == counts.end() ? 0 : found->second;
  };
  std::vector<Shown> states;
  boost::unordered_flat_map<Shown, StateId> numbers;
  const auto copy = [&](const Hypothesis::Edge& edge, std::uint64_t count) {
    const auto [entry, is_new] = numbers.try_emplace({edge.to, edge.output}, states.size());
    if (is_new) states.push_back(entry->first);
    return Hypothesis::Edge{edge.output, entry->second, count, edge.doubt};
  };

  Hypothesis apart{.input_count = pooled.input_count};
  for (const Hypothesis::Edge& start : pooled.starts) apart.starts.push_back(copy(start, start.count));
  for (; apart.state_count < states.size(); ++apart.state_count) {
    const auto [state, output] = states[apart.state_count];
    for (const InputId input : pooled.inputs()) {
      const std::size_t index = pooled.row_index(StateId(state), input);
      const Indices<std::size_t> edges = pooled.rows[index].edge_indices();
      bool borrows = false;
      for (const std::size_t edge : edges)
        borrows = borrows || (tried == TriedRow::pooled_counts && own.edges.contains({edge, output}));
      std::vector<Hypothesis::Edge> outcomes;
      for (const std::size_t edge : edges) {
        const std::uint64_t count = borrows ? pooled.edges[edge].count : count_in(own.edges, {edge, output});
        if (count > 0) outcomes.push_back(copy(pooled.edges[edge], count));
      }
      apart.add_row(outcomes,
                    borrows ? pooled.rows[index].refusals : count_in(own.refusals, {index, output}));
    }
  }
  return apart;
}

std::unique_ptr<Merger> keeping_outputs_apart(std::unique_ptr<Merger> merger) {
  return std::make_unique<OutputsApart>(std::move(merger));
}

void for_each_transition(const Model& model, const RunStore& runs,
                         const std::function<void(StateId, std::size_t, std::span<const double>)>& visit) {
  std::vector<StateId> start_of(model.alphabet.outputs.size());
  for (const Start& start : model.starts) start_of[model.output[start.state]] = start.state;
  for (std::size_t index = 0; index < runs.run_count(); ++index) {
    const RunView run = runs[index];
    StateId state = start_of[run.initial];
    for (std::size_t at = 0; at < run.steps.size(); ++at) {
      if (run.steps[at].output == disabled_output) continue;
      const std::optional<std::size_t> transition = transition_of(model, state, run.steps[at]);
      if (!transition) break;
      visit(state, *transition, run.measured_at(at + 1));
      state = model.mdp.target[*transition];
    }
  }
}

void count_seen(Model& model, const RunStore& runs) {
  std::ranges::fill(model.counts, 0);
  for_each_transition(model, runs,
                      [&](StateId, std::size_t transition, auto) { ++model.counts[transition]; });
}

}  // namespace assay
