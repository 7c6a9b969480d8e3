#include "assay/report/page/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "assay/model/counts.hpp"
#include "assay/report/numbers.hpp"
#include "assay/report/page/drawing.hpp"
#include "assay/report/page/markup.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

/// Of one state's rows, and of one row's outcomes, the panel lists this many.
constexpr std::size_t most_rows = 40;
constexpr std::size_t most_outcomes = 12;

std::string outcomes_html(const Model& model, ChoiceId choice) {
  const Mdp& mdp = model.mdp;
  std::vector<std::size_t> transitions;
  for (const std::size_t transition : mdp.transitions(choice)) transitions.push_back(transition);
  std::ranges::stable_sort(transitions, std::greater(),
                           [&](std::size_t transition) { return mdp.probability[transition]; });
  std::string html;
  for (const std::size_t transition :
       std::span(transitions).first(std::min(transitions.size(), most_outcomes))) {
    html += fmt::format(R"(<dd><b>{}</b><button data-go="{}">{}</button></dd>)",
                        chance_text(mdp.probability[transition], 3), mdp.target[transition],
                        escaped(abridged(state_text(model, mdp.target[transition]))));
  }
  if (transitions.size() > most_outcomes)
    html += fmt::format("<dd>and {} more</dd>", transitions.size() - most_outcomes);
  return html;
}

std::string row_html(const Model& model, ChoiceId choice, const Marks& marks) {
  if (!model.input[choice].exists()) return "<dt>No input is possible here.</dt>";
  const bool is_untried = model.mdp.target[model.mdp.transitions(choice)[0]] == model.unknown;
  const std::string seen = is_untried             ? "never tried"
                           : model.counts.empty() ? ""
                                                  : "tried " + counted(row_count(model, choice), "time");
  return fmt::format(R"(<dt class="{}{}"><code>{}</code><small>{}</small></dt>{})",
                     marks.choices.contains(choice) ? "used" : "", is_thin(model, choice) ? " thin" : "",
                     escaped(model.alphabet.inputs[model.input[choice]]), seen,
                     is_untried ? "" : outcomes_html(model, choice));
}

std::string state_html(const Model& model, StateId state, const Marks& marks) {
  std::vector<ChoiceId> choices;
  for (const ChoiceId choice : model.mdp.choices(state)) choices.push_back(choice);
  std::ranges::stable_partition(choices, [&](ChoiceId choice) { return marks.choices.contains(choice); });
  std::string rows;
  for (const ChoiceId choice : std::span(choices).first(std::min(choices.size(), most_rows)))
    rows += row_html(model, choice, marks);
  if (choices.size() > most_rows)
    rows += fmt::format("<dt>and {} more inputs</dt>", choices.size() - most_rows);
  return fmt::format(
      R"(<template data-state="{0}"><small>State {0}</small><h4>{1}</h4><dl>{2}</dl></template>)", state,
      escaped(state_text(model, state)), rows);
}

std::string legend_html(const Model& model, const Marks& marks, const View& whole) {
  std::string items;
  if (marks.path.size() > 1) items += R"(<li class="path">example run</li>)";
  if (!marks.choices.empty()) items += R"(<li class="used">the strategy's inputs</li>)";
  if (!marks.changed.empty()) items += R"(<li class="changed">changed since the baseline</li>)";
  if (!model.counts.empty())
    items += fmt::format(R"(<li class="thin">tried fewer than {} times</li>)", thin_row_count);
  if (whole.is_cut_short)
    items += fmt::format("<li>Part of the model: {} states nearest to the start.</li>",
                         grouped(whole.nodes.size()));
  return fmt::format(R"(<ul class="legend lines">{}</ul>)", items);
}

}  // namespace

std::string model_explorer(const Model& model, const Result* result, std::span<const Change> changes) {
  Marks marks = result != nullptr ? mark_strategy(model, *result->strategy, result->example_run) : Marks();
  for (const Change& change : changes) mark_change(model, change.run, marks);
  std::vector<std::pair<std::string_view, View>> views;
  if (!marks.choices.empty() && !model.is_chain)
    views.emplace_back(strategy_title(*result), strategy_view(model, marks));
  View whole = whole_view(model, marks);
  const std::string_view extent = whole.is_cut_short ? "Near the start" : "Whole model";
  views.emplace_back(extent, std::move(whole));

  std::string tabs;
  std::string drawings;
  std::set<StateId> states;
  for (const auto& [title, view] : views) {
    tabs += fmt::format(R"(<button aria-pressed="{}">{} <small>{}</small></button>)", tabs.empty(), title,
                        counted(view.nodes.size(), "state"));
    drawings += fmt::format("<div{}>{}</div>", drawings.empty() ? "" : " hidden", view_svg(model, view));
    for (const View::Node& node : view.nodes) states.insert(node.state);
  }
  std::string details;
  for (const StateId state : states) details += state_html(model, state, marks);
  return fmt::format(R"(<div class="explorer">
<div class="tools"><span class="tabs">{}</span><span class="search"><output aria-live="polite"></output>
<input type="search" placeholder="Find an output" aria-label="Find a state by its output"></span>
<span class="zoom"><button data-zoom="in" aria-label="Zoom in">+</button>
<button data-zoom="out" aria-label="Zoom out">&minus;</button>
<button data-zoom="fit">Fit</button></span></div>
<div class="stage"><div class="views">{}</div><aside hidden></aside></div>
<div class="foot">{}<small>Click a state for its inputs. Drag to move; Ctrl and the wheel to zoom.</small></div>{}</div>)",
                     tabs, drawings, legend_html(model, marks, views.back().second), details);
}

}  // namespace assay
