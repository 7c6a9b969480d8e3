#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <utility>

#include "assay/base/stopping.hpp"
#include "assay/base/text.hpp"
#include "assay/formats/models/dot_labels.hpp"
#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/formats/traces.hpp"

namespace assay {
namespace {

/// Drawings join the transitions between two nodes into one edge.
bool lists_several(std::string_view label) {
  const std::size_t at = label.find("\\n");
  return label.contains('\n') || (at != std::string_view::npos && label.find_first_of(":/") < at &&
                                  label.find_first_of(":/", at) != std::string_view::npos);
}

class DotReader {
 public:
  explicit DotReader(const std::shared_ptr<const Source>& source)
      : source_(source),
        graph_(read_dot_graph(source)),
        notes_(read_notes(source)),
        labels_(source, graph_.nodes, !notes_.empty()) {
    for (const Note& note : notes_) {
      if (note.kind == "output") original_outputs_[note.word(0)] = note.word(1);
    }
  }

  Model read() && {
    model_.is_chain = labels_.form() == Form::chain;
    model_.starts = {{state_of(start_node(), blank_output)}};
    // The list grows as rows find new states.
    for (std::size_t state = 0; state < node_of_.size(); ++state) add_rows(graph_.nodes[node_of_[state]]);
    std::vector<std::size_t> numbers;
    for (const std::size_t node : node_of_) {
      const std::string_view name = graph_.nodes[node].name;
      numbers.push_back(name.starts_with('s') ? to_count(name.substr(1)).value_or(SIZE_MAX) : SIZE_MAX);
    }
    return restored(std::move(model_), notes_, numbers);
  }

 private:
  using Form = DotLabels::Form;

  struct Move {
    InputId input;
    std::uint32_t offset = 0;
    Branch branch;
  };

  std::size_t start_node() const {
    std::vector<std::size_t> starts;
    for (const DotNode& node : graph_.nodes) {
      if (!is_start_marker(node)) continue;
      for (const DotEdge& edge : node.edges) starts.push_back(edge.to);
    }
    if (starts.size() != 1) {
      throw InputError(
          fmt::format("{}: one edge such as `__start0 -> s0` must mark the initial state; there are {}",
                      source_->name, starts.size()));
    }
    return starts.front();
  }

  [[noreturn]] void fail(const DotNode& node, std::uint32_t offset, std::string_view fault) const {
    throw InputError({source_, offset}, fmt::format("in state {}, {}", abridged(node.name), fault));
  }

  OutputId output_named(const DotNode& node, std::string_view label) {
    if (label.contains('\n')) fail(node, node.offset, "the label has several lines: which is the output?");
    const auto original = original_outputs_.find(label);
    std::string output =
        original != original_outputs_.end() ? std::string(original->second) : replaced(label, "__", "&");
    if (output.empty()) output = blank_output;
    if (output == disabled_reply)
      fail(node, node.offset, "!disabled cannot be an output: leave the input out instead");
    return model_.alphabet.outputs.intern(output);
  }

  /// A Mealy machine's node becomes one state for each output on the edges into it.
  StateId state_of(std::size_t index, std::string_view edge_output) {
    const DotNode& node = graph_.nodes[index];
    const bool is_mealy = labels_.has_edge_outputs();
    StateId& state = is_mealy ? mealy_states_[{index, edge_output}] : states_[index];
    if (state.exists()) return state;
    if (!is_mealy && labels_nodes_ && node.label == own_name && node.edges.empty())
      fail(node, node.offset, "there is neither a label nor an edge: is its name misspelt?");
    state = StateId(node_of_.size());
    node_of_.push_back(index);
    model_.output.push_back(is_mealy ? output_named(node, edge_output)
                                     : output_named(node, labels_.output(node)));
    return state;
  }

  Move move_of(const DotNode& node, const DotEdge& edge) {
    const auto [input, output, probability] = labels_.split(edge.label);
    if (lists_several(edge.label))
      fail(node, edge.offset, "an edge's label has several lines: give each transition an edge and one line");
    if (!probability || input.empty() || (output.empty() && labels_.form() == Form::mealy)) {
      constexpr std::array examples{"0.5", "input:0.5", "input/output:0.5", "input/output", "input"};
      fail(node, edge.offset,
           fmt::format(R"(an edge has the label "{}"; expected one like "{}")", abridged(edge.label),
                       examples[std::to_underlying(labels_.form())]));
    }
    return {model_.alphabet.inputs.intern(input),
            edge.offset,
            {probability->value > 0 ? state_of(edge.to, output) : StateId(), *probability}};
  }

  void add_rows(const DotNode& node) {
    poll_.after(node.edges.size());
    moves_.clear();
    for (const DotEdge& edge : node.edges) moves_.push_back(move_of(node, edge));
    if (!std::ranges::is_sorted(moves_, {}, &Move::input)) std::ranges::stable_sort(moves_, {}, &Move::input);
    for (auto move = moves_.begin(); move != moves_.end();) {
      const Move& first = *move;
      branches_.clear();
      for (; move != moves_.end() && move->input == first.input; ++move) branches_.push_back(move->branch);
      try {
        if (branches_.size() > 1 && (labels_.form() == Form::mealy || labels_.form() == Form::moore))
          throw InputError("there are several edges, but no probabilities such as `:0.5`");
        add_row(model_, first.input, branches_);
      } catch (const InputError& error) {
        fail(node, first.offset,
             fmt::format("for the input '{}', {}", abridged(model_.alphabet.inputs[first.input]),
                         error.what()));
      }
    }
    end_state(model_);
  }

  std::shared_ptr<const Source> source_;
  DotGraph graph_;
  std::vector<Note> notes_;
  DotLabels labels_;
  bool labels_nodes_ = std::ranges::any_of(
      graph_.nodes, [](const DotNode& node) { return !node.label.empty() && node.label != own_name; });
  std::map<std::string_view, std::string_view> original_outputs_;
  std::vector<StateId> states_ = std::vector<StateId>(graph_.nodes.size());  ///< By node.
  boost::unordered_flat_map<std::pair<std::size_t, std::string_view>, StateId> mealy_states_;
  std::vector<std::size_t> node_of_;  ///< By state.
  std::vector<Move> moves_;
  std::vector<Branch> branches_;
  StopPoll poll_;
  Model model_;
};

}  // namespace

Model parse_dot(const std::shared_ptr<const Source>& source) {
  return DotReader(source).read();
}

}  // namespace assay
