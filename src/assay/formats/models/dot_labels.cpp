#include "assay/formats/models/dot_labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "assay/base/text.hpp"
#include "assay/formats/traces.hpp"

namespace assay {
namespace {

constexpr std::string_view spaced_slash = " / ";
/// More than the rounded probabilities of one input sum to.
constexpr double overfull_row = 1.5;

std::string_view shown_label(const DotNode& node) {
  return node.label == own_name ? node.name : trimmed(node.label);
}

bool is_record(const DotNode& node) {
  return (node.shape == "record" || node.shape == "Mrecord") && node.label.contains('|');
}

bool is_accepting(const DotNode& node) {
  return node.shape == "doublecircle";
}

/// Where the one slash with spaces round it is.
std::optional<std::size_t> find_spaced_slash(std::string_view label) {
  const std::size_t at = label.find(spaced_slash);
  return at != std::string_view::npos && at == label.rfind(spaced_slash) ? std::optional(at + 1)
                                                                         : std::nullopt;
}

template <class Predicate>
bool any_label(std::span<const DotNode> nodes, Predicate holds) {
  return std::ranges::any_of(nodes, [&](const DotNode& node) {
    return !is_start_marker(node) && std::ranges::any_of(node.edges, holds, &DotEdge::label);
  });
}

/// Most edges decide, so that a slip in one is reported there.
template <class Predicate>
bool most_labels(std::span<const DotNode> nodes, Predicate holds) {
  constexpr std::ptrdiff_t beyond_doubt = 10'000;
  std::ptrdiff_t lead = 0;
  any_label(nodes,
            [&](std::string_view label) { return std::abs(lead += holds(label) ? 1 : -1) == beyond_doubt; });
  return lead > 0;
}

}  // namespace

bool is_start_marker(const DotNode& node) {
  return node.name.starts_with("__start");
}

DotLabels::DotLabels(const std::shared_ptr<const Source>& source, std::span<const DotNode> nodes,
                     bool is_export)
    : nodes_(nodes),
      has_records_(!is_export && std::ranges::any_of(nodes, is_record)),
      has_accepting_(std::ranges::any_of(nodes, is_accepting)),
      form_(find_form(is_export)) {
  if (has_edge_outputs()) find_slash(source);
}

DotLabels::Edge DotLabels::split(std::string_view label, Form form, bool takes_last_slash) {
  if (form == Form::chain) return {.input = chain_input, .probability = parse_probability(label)};
  Edge edge;
  if (form == Form::mealy || form == Form::moore) {
    edge.probability = Probability{.value = 1};
  } else if (const std::size_t colon = label.rfind(':'); colon != std::string_view::npos) {
    edge.probability = parse_probability(label.substr(colon + 1));
    label = label.substr(0, colon);
  }
  std::size_t slash = std::string_view::npos;
  if (form == Form::mealy || form == Form::stochastic_mealy)
    slash = find_spaced_slash(label).value_or(takes_last_slash ? label.rfind('/') : label.find('/'));
  edge.input = trimmed(label.substr(0, slash));
  if (slash != std::string_view::npos) edge.output = trimmed(label.substr(slash + 1));
  return edge;
}

DotLabels::Form DotLabels::find_form(bool is_export) const {
  const auto is_number = [](std::string_view label) { return to_number(trimmed(label)).has_value(); };
  if (is_export) return most_labels(nodes_, is_number) ? Form::chain : Form::mdp;

  // Whole numbers are no probabilities, unless they are all 1.
  const auto are_probabilities = [&](Form form) {
    const auto value = [&](std::string_view label) {
      return split(label, form, false).probability.value_or(Probability{.value = -1}).value;
    };
    const auto is_between = [&](std::string_view label) { return value(label) > 0 && value(label) < 1; };
    const auto is_whole = [&](std::string_view label) { return value(label) == 0 || value(label) > 1; };
    return most_labels(nodes_, [&](std::string_view label) { return value(label) >= 0; }) &&
           (any_label(nodes_, is_between) || !any_label(nodes_, is_whole));
  };
  if (most_labels(nodes_, is_number)) return are_probabilities(Form::chain) ? Form::chain : Form::moore;
  const bool is_stochastic = are_probabilities(Form::mdp);
  if (has_records_) return is_stochastic ? Form::mdp : Form::moore;

  const auto has_slash = [&](std::string_view label) {
    return (is_stochastic ? split(label, Form::mdp, false).input : label).contains('/');
  };
  const bool has_slashes = most_labels(nodes_, has_slash);
  if (is_stochastic) {
    // An input may have a slash in it too, but then the nodes show outputs rather than their own names.
    const auto shows_nothing = [](const DotNode& node) {
      return node.label.empty() || shown_label(node) == node.name;
    };
    return has_slashes && std::ranges::all_of(nodes_, shows_nothing) ? Form::stochastic_mealy : Form::mdp;
  }
  if (has_slashes) return Form::mealy;
  // A label such as `send 0.5` or `send:50%` is a slip, and no input.
  const auto may_hold_probability = [](std::string_view label) {
    return label.contains("0.") || label.contains("0,") || label.contains('%') ||
           split(label, Form::mdp, false).probability;
  };
  const bool has_slips =
      has_accepting_ ? most_labels(nodes_, may_hold_probability) : any_label(nodes_, may_hold_probability);
  return has_slips ? Form::mdp : Form::moore;
}

/// Where a label has several slashes, the first may be the input's, or the last the output's. The wrong one
/// makes two inputs one, or one input two.
void DotLabels::find_slash(const std::shared_ptr<const Source>& source) {
  struct Reading {
    std::set<std::string_view> inputs;
    std::size_t rows = 0;
    bool merges_inputs = false;
  };
  const DotEdge* doubtful = nullptr;
  std::size_t states = 0;
  bool starts_path = false;  // As in `GET /door/200`.
  for (const DotNode& node : nodes_) {
    if (is_start_marker(node)) continue;
    states += node.edges.empty() ? 0 : 1;
    for (const DotEdge& edge : node.edges) {
      if (split(edge.label, form_, false).input == split(edge.label, form_, true).input) continue;
      if (doubtful == nullptr) doubtful = &edge;
      const std::size_t slash = edge.label.find('/');
      starts_path |= slash == 0 || edge.label[slash - 1] == ' ';
    }
  }
  if (doubtful == nullptr) return;

  const auto read = [&](bool takes_last_slash) {
    Reading reading;
    for (const DotNode& node : nodes_) {
      if (is_start_marker(node)) continue;
      std::map<std::string_view, double> sums;
      for (const DotEdge& edge : node.edges) {
        const Edge text = split(edge.label, form_, takes_last_slash);
        reading.inputs.insert(text.input);
        reading.merges_inputs |=
            (sums[text.input] += text.probability.value_or(Probability()).value) > overfull_row;
      }
      reading.rows += sums.size();
    }
    return reading;
  };
  const Reading first = read(false);
  const Reading last = read(true);
  const bool first_is_wrong = first.merges_inputs || starts_path;
  if (!first_is_wrong && first.inputs.size() < last.inputs.size()) return;
  takes_last_slash_ = true;
  if (first_is_wrong && last.rows == states * last.inputs.size()) return;
  throw InputError(
      {source, doubtful->offset},
      fmt::format(R"(which slash of "{}" parts the input from the output? Put spaces round that one)",
                  abridged(doubtful->label)));
}

std::string DotLabels::output(const DotNode& node) const {
  std::string_view label = shown_label(node);
  const bool starts_with_name =
      form_ == Form::moore && trimmed(label.substr(0, label.find('|'))) == node.name;
  if ((has_records_ || starts_with_name) && label.contains('|')) {
    if (label.starts_with('{') && label.ends_with('}')) label = label.substr(1, label.size() - 2);
    return std::string(trimmed(label.substr(label.find('|') + 1)));
  }
  if (form_ != Form::moore || !has_accepting_) return std::string(label);
  const std::string_view answer = is_accepting(node) ? "accepting" : "rejecting";
  return label.empty() || label == node.name ? std::string(answer) : fmt::format("{}&{}", label, answer);
}

}  // namespace assay
