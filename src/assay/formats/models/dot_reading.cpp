#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/formats/models/dot_graph.hpp"
#include "assay/formats/models/notes.hpp"
#include "assay/formats/models/rows.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/formats/traces.hpp"

namespace assay {
namespace {

/// What an edge's label holds.
enum class Form {
  chain,             ///< `0.5`
  mdp,               ///< `input:0.5`
  stochastic_mealy,  ///< `input/output:0.5`
  mealy,             ///< `input/output`
};

struct EdgeText {
  std::string_view input;
  std::string_view output;
  std::optional<Probability> probability;
};

EdgeText split_label(std::string_view label, Form form) {
  if (form == Form::chain) return {.input = chain_input, .probability = parse_probability(label)};
  EdgeText text;
  if (form == Form::mealy) {
    text.probability = Probability{.value = 1};
  } else if (const std::size_t colon = label.rfind(':'); colon != std::string_view::npos) {
    text.probability = parse_probability(label.substr(colon + 1));
    label = label.substr(0, colon);
  }
  text.input = trimmed(form == Form::mdp ? label : take_until(label, '/'));
  text.output = trimmed(label);
  return text;
}

bool is_start_marker(const DotNode& node) {
  return node.name.starts_with("__start");
}

std::string_view shown_label(const DotNode& node) {
  return node.label == own_name ? node.name : trimmed(node.label);
}

class DotReader {
 public:
  explicit DotReader(const std::shared_ptr<const Source>& source)
      : source_(source), nodes_(read_dot_graph(source)), notes_(read_notes(source)), form_(find_form()) {
    for (const Note& note : notes_) {
      if (note.kind == "output") original_outputs_[note.word(0)] = note.word(1);
    }
  }

  Model read() && {
    model_.is_chain = form_ == Form::chain;
    model_.starts = {{state_of(start_node(), blank_output)}};
    // The list grows as rows find new states.
    for (std::size_t state = 0; state < node_of_.size(); ++state) add_rows(nodes_[node_of_[state]]);
    std::vector<std::size_t> numbers;
    for (const std::size_t node : node_of_) {
      const std::string& name = nodes_[node].name;
      numbers.push_back(name.starts_with('s') ? to_count(name.substr(1)).value_or(SIZE_MAX) : SIZE_MAX);
    }
    return restored(std::move(model_), notes_, numbers);
  }

 private:
  /// Most edges decide, so that a slip in one is reported there.
  template <class Predicate>
  bool most_labels(Predicate holds) const {
    std::ptrdiff_t lead = 0;
    for (const DotNode& node : nodes_) {
      if (is_start_marker(node)) continue;
      for (const DotEdge& edge : node.edges) lead += holds(std::string_view(edge.label)) ? 1 : -1;
    }
    return lead > 0;
  }

  Form find_form() const {
    if (most_labels([](auto label) { return to_number(trimmed(label)).has_value(); })) return Form::chain;
    // An input may have a slash in it too, but then the nodes show outputs rather than their own names.
    const auto shows_nothing = [](const DotNode& node) {
      return node.label.empty() || shown_label(node) == node.name;
    };
    const bool has_slashes = most_labels([](auto label) {
      const EdgeText text = split_label(label, Form::mdp);
      return (text.probability ? text.input : label).contains('/');
    });
    if (!notes_.empty() || !has_slashes) return Form::mdp;
    if (!most_labels([](auto label) { return split_label(label, Form::mdp).probability.has_value(); }))
      return Form::mealy;
    return std::ranges::all_of(nodes_, shows_nothing) ? Form::stochastic_mealy : Form::mdp;
  }

  std::size_t start_node() const {
    std::vector<std::size_t> starts;
    for (const DotNode& node : nodes_) {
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

  /// The first line that starts with the node's name and has `text` in it; Boost keeps no positions.
  [[noreturn]] void fail(const DotNode& node, std::string_view text, std::string_view fault) const {
    const std::string message = fmt::format("in state {}, {}", abridged(node.name), fault);
    for (std::string_view rest = source_->text; !rest.empty();) {
      const std::string_view line = trimmed(take_until(rest, '\n'));
      if (line.substr(0, line.find_first_of(" \t-[;")) == node.name && line.contains(text)) {
        throw InputError({source_, static_cast<std::uint32_t>(line.data() - source_->text.data())}, message);
      }
    }
    throw InputError(fmt::format("{}: {}", source_->name, message));
  }

  std::string output_named(std::string_view label) const {
    const auto original = original_outputs_.find(label);
    if (original != original_outputs_.end()) label = original->second;
    if (label.empty()) return std::string(blank_output);
    return original != original_outputs_.end() ? std::string(label) : replaced(label, "__", "&");
  }

  /// A Mealy machine's node becomes one state for each output on the edges into it.
  StateId state_of(std::size_t index, std::string_view edge_output) {
    const DotNode& node = nodes_[index];
    const bool is_mealy = form_ == Form::mealy || form_ == Form::stochastic_mealy;
    const auto [entry, is_new] = states_.try_emplace({index, is_mealy ? edge_output : ""}, node_of_.size());
    if (!is_new) return entry->second;
    if (!is_mealy && labels_nodes_ && node.label == own_name && node.edges.empty()) {
      fail(node, "", "there is neither a label nor an edge: is its name misspelt?");
    }
    const std::string output = output_named(is_mealy ? edge_output : shown_label(node));
    if (output == disabled_reply)
      fail(node, "", "!disabled cannot be an output: leave the input out instead");
    node_of_.push_back(index);
    model_.output.push_back(model_.alphabet.outputs.intern(output));
    return entry->second;
  }

  void add_rows(const DotNode& node) {
    struct Row {
      std::string_view first_label;
      std::vector<Branch> branches;
    };
    std::map<InputId, Row> rows;
    for (const DotEdge& edge : node.edges) {
      const EdgeText text = split_label(edge.label, form_);
      if (!text.probability || text.input.empty() || (text.output.empty() && form_ == Form::mealy)) {
        constexpr std::array examples{"0.5", "input:0.5", "input/output:0.5", "input/output"};
        fail(node, edge.label,
             fmt::format(R"(an edge has the label "{}"; expected one like "{}")", abridged(edge.label),
                         examples[std::to_underlying(form_)]));
      }
      Row& row = rows.try_emplace(model_.alphabet.inputs.intern(text.input), edge.label).first->second;
      row.branches.push_back(
          {text.probability->value > 0 ? state_of(edge.to, text.output) : StateId(), *text.probability});
    }
    for (auto& [input, row] : rows) {
      try {
        add_row(model_, input, std::move(row.branches));
      } catch (const InputError& error) {
        fail(node, row.first_label,
             fmt::format("for the input '{}', {}", abridged(model_.alphabet.inputs[input]), error.what()));
      }
    }
    end_state(model_);
  }

  std::shared_ptr<const Source> source_;
  std::vector<DotNode> nodes_;
  std::vector<Note> notes_;
  Form form_;
  bool labels_nodes_ = std::ranges::any_of(
      nodes_, [](const DotNode& node) { return !node.label.empty() && node.label != own_name; });
  std::map<std::string_view, std::string_view> original_outputs_;
  std::map<std::pair<std::size_t, std::string_view>, StateId> states_;
  std::vector<std::size_t> node_of_;  ///< By state.
  Model model_;
};

}  // namespace

Model parse_dot(const std::shared_ptr<const Source>& source) {
  return DotReader(source).read();
}

}  // namespace assay
