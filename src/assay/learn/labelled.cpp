#include "assay/learn/labelled.hpp"

#include <algorithm>
#include <unordered_map>

#include "assay/model/output.hpp"

namespace assay {
namespace {

class Labeller {
 public:
  Labeller(const Hypothesis& hypothesis, const Alphabet& alphabet) : hypothesis_(hypothesis) {
    model_.alphabet = alphabet;
  }

  LabelledModel build() && {
    double runs = 0;
    for (const Hypothesis::Edge& start : hypothesis_.starts) runs += start.count;
    for (const Hypothesis::Edge& start : hypothesis_.starts) {
      model_.starts.push_back({reach(start.to, start.output), start.count / runs});
    }
    while (model_.mdp.state_count() < result_.state.size()) expand(StateId(model_.mdp.state_count()));
    return std::move(result_);
  }

 private:
  StateId reach(StateId state, OutputId output) {
    const auto [entry, is_new] = ids_.try_emplace(std::uint64_t{state} << 32U | output, result_.state.size());
    if (is_new) {
      result_.state.push_back(state);
      model_.output.push_back(output);
    }
    return entry->second;
  }

  void expand(StateId labelled) {
    const std::size_t choices_before = model_.mdp.choice_count();
    if (const StateId state = result_.state[labelled]; state.exists()) {
      for (const InputId input : hypothesis_.inputs()) add_row(hypothesis_.row_index(state, input));
    }
    if (model_.mdp.choice_count() == choices_before) {
      add_transition(labelled, 1, 0, LabelledModel::no_edge);
      end_choice(InputId(), ChoiceId());
    }
    model_.mdp.end_state();
  }

  void add_row(std::size_t index) {
    const Hypothesis::Row& row = hypothesis_.rows[index];
    if (row.is_disabled()) return;
    if (row.is_untried()) {
      if (!model_.unknown.exists())
        model_.unknown = reach(StateId(), model_.alphabet.outputs.intern("unknown"));
      add_transition(model_.unknown, 1, 0, LabelledModel::no_edge);
    }
    for (const std::size_t at : row.edge_indices()) {
      const Hypothesis::Edge& edge = hypothesis_.edges[at];
      add_transition(reach(edge.to, edge.output), static_cast<double>(edge.count) / row.total, edge.count,
                     at);
    }
    end_choice(hypothesis_.input_of(index), ChoiceId(index));
  }

  void add_transition(StateId to, double probability, std::uint64_t count, std::uint32_t edge) {
    model_.mdp.add_transition(to, probability);
    model_.counts.push_back(count);
    result_.edge.push_back(edge);
  }

  void end_choice(InputId input, ChoiceId row) {
    model_.mdp.end_choice();
    model_.input.push_back(input);
    result_.row.push_back(row);
  }

  const Hypothesis& hypothesis_;
  LabelledModel result_;
  Model& model_ = result_.model;
  std::unordered_map<std::uint64_t, StateId> ids_;
};

}  // namespace

LabelledModel labelled_model(const Hypothesis& hypothesis, const Alphabet& alphabet,
                             std::span<const std::string> declared) {
  LabelledModel labelled = Labeller(hypothesis, alphabet).build();
  for (const std::string& label : declared) {
    const auto shows = [&](const std::string& output) { return shows_label(output, label); };
    if (std::ranges::none_of(alphabet.outputs.names(), shows)) {
      labelled.model.labels.emplace(label, StateSet(labelled.state.size()));
    }
  }
  return labelled;
}

}  // namespace assay
