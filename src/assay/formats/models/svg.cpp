#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>
#include <cstdio>
#include <map>

#include "assay/base/text.hpp"
#include "assay/formats/models/syntaxes.hpp"
#include "assay/model/counts.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

namespace process = boost::process::v2;

/// Graphviz takes minutes to place more labels than this in layers, and no one could read them.
constexpr std::size_t most_labelled_arrows = 200;
constexpr std::size_t most_drawn_states = 2'000;
constexpr std::size_t most_drawn_transitions = 50'000;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

std::string run_graphviz(const std::string& graph) {
  const File input(std::tmpfile(), std::fclose);
  const File output(std::tmpfile(), std::fclose);
  if (!input || !output || std::fputs(graph.c_str(), input.get()) < 0 ||
      std::fseek(input.get(), 0, SEEK_SET) != 0) {
    throw InputError("cannot write a temporary file for Graphviz");
  }
  const auto program = process::environment::find_executable("dot");
  if (program.empty())
    throw InputError("an SVG needs Graphviz's `dot` on the PATH; [[--report]] draws the model without it");
  boost::asio::io_context context;
  const int status = process::process(context, program, {"-q", "-Tsvg"},
                                      process::process_stdio{input.get(), output.get(), {}})
                         .wait();
  std::string svg(std::max<off_t>(lseek(fileno(output.get()), 0, SEEK_END), 0), '\0');
  if (status != 0 || pread(fileno(output.get()), svg.data(), svg.size(), 0) != std::ssize(svg)) {
    throw InputError("Graphviz's `dot` could not draw the model");
  }
  return svg;
}

/// Graphviz reads entities and backslashes in a label.
std::string escaped(std::string_view text) {
  return replaced(replaced(replaced(abridged(text), "\\", "\\\\"), "\"", "\\\""), "&", "&amp;");
}

/// All the transitions from one state to another.
struct Arrow {
  std::map<double, std::vector<std::string>, std::greater<>> inputs;  ///< By probability.
  bool is_thin = true;

  std::string label() const {
    std::vector<std::string> lines;
    lines.reserve(inputs.size());
    for (const auto& [probability, names] : inputs) {
      lines.push_back(
          fmt::format("{}{}{:.3g}", fmt::join(names, ", "), names.empty() ? "" : ": ", probability));
    }
    return fmt::to_string(fmt::join(lines, "\\n"));
  }
};

std::map<std::pair<StateId, StateId>, Arrow> find_arrows(const Model& model) {
  std::map<std::pair<StateId, StateId>, Arrow> arrows;
  for (const StateId state : model.mdp.states()) {
    for (const ChoiceId choice : model.mdp.choices(state)) {
      if (!model.input[choice].exists()) continue;
      for (const std::size_t transition : model.mdp.transitions(choice)) {
        Arrow& arrow = arrows[{state, model.mdp.target[transition]}];
        std::vector<std::string>& names = arrow.inputs[model.mdp.probability[transition]];
        if (!model.is_chain) names.push_back(escaped(model.alphabet.inputs[model.input[choice]]));
        arrow.is_thin &= is_thin(model, choice);
      }
    }
  }
  return arrows;
}

std::string drawing(const Model& model) {
  const auto arrows = find_arrows(model);
  const bool is_small = arrows.size() <= most_labelled_arrows;
  std::string text = fmt::format(
      "digraph model {{\n{}\n"
      "node [shape=box, style=\"rounded,filled\", fillcolor=\"#eef2f8\", color=\"#55627a\", "
      "fontname=Helvetica, fontsize=12];\n"
      "edge [color=\"#55627a\", fontname=Helvetica, fontsize=10, arrowsize=0.7];\n"
      "reset [shape=point];\n",
      is_small ? "rankdir=LR;" : "layout=sfdp; overlap=false; outputorder=edgesfirst;");
  for (const StateId state : model.mdp.states()) {
    std::vector<std::string> lines;
    const std::string output = output_text(model, state);
    for (const std::string_view part : propositions(output)) lines.push_back(escaped(part));
    text += fmt::format("s{} [label=\"{}\"{}];\n", state, fmt::join(lines, "\\n"),
                        state == model.unknown ? ", style=dotted" : "");
  }
  for (const Start& start : model.starts) {
    const bool is_random = model.starts.size() > 1 && !model.starts_are_alternatives;
    text += fmt::format("reset -> s{} [label=\"{}\"];\n", start.state,
                        is_random ? fmt::format("{:.3g}", start.probability) : "");
  }
  for (const auto& [ends, arrow] : arrows) {
    text += fmt::format("s{} -> s{} [{}=\"{}\"{}];\n", ends.first, ends.second,
                        is_small ? "label" : "tooltip", arrow.label(), arrow.is_thin ? ", style=dashed" : "");
  }
  return text + "}\n";
}

}  // namespace

std::string svg_text(const Model& model) {
  if (model.mdp.state_count() > most_drawn_states || model.mdp.transition_count() > most_drawn_transitions) {
    throw InputError(fmt::format(
        "a drawing has at most {} states and {} transitions; this model has {} and {}", most_drawn_states,
        most_drawn_transitions, model.mdp.state_count(), model.mdp.transition_count()));
  }
  return run_graphviz(drawing(model));
}

void require_graphviz() {
  run_graphviz("digraph {}");
}

}  // namespace assay
