#include "assay/report/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "assay/report/instructions.hpp"
#include "assay/report/numbers.hpp"
#include "assay/report/page/assets.hpp"
#include "assay/report/page/charts.hpp"
#include "assay/report/page/explorer.hpp"
#include "assay/report/page/markup.hpp"
#include "assay/report/ranges.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

constexpr std::size_t most_strategy_lines = 200;
constexpr std::size_t most_example_symbols = 401;

/// Nothing if there is no content.
std::string element(std::string_view tag, std::string_view content, std::string_view classes = {}) {
  if (content.empty()) return {};
  return fmt::format("<{0}{1}>{2}</{0}>", tag, classes.empty() ? "" : fmt::format(R"( class="{}")", classes),
                     content);
}

std::string section(std::string_view title, const std::string& content) {
  return content.empty() ? "" : element("section", element("h2", title) + content) + '\n';
}

std::string fact(std::string_view name, std::string_view value) {
  return element("div", element("dt", escaped(name)) + element("dd", escaped(value)));
}

std::string facts_html(const Result& result, const Findings& findings) {
  std::string facts;
  if (result.estimate && !std::isnan(result.estimate->value)) {
    const Figures figures(*result.estimate, result.threshold);
    facts += fact(findings.confidence ? "Estimate" : "Value", value_figure(result));
    if (figures.lower != figures.upper) {
      facts += fact(findings.confidence ? percent(*findings.confidence) + " interval" : "Bounds",
                    figures.lower + " to " + figures.upper);
    }
  }
  if (result.threshold) facts += fact("Threshold", fmt::to_string(*result.threshold));
  if (!findings.workload.empty()) facts += fact("Workload", abridged(findings.workload));
  if (findings.steps) facts += fact("Steps", grouped(*findings.steps));
  if (findings.runs) facts += fact("Runs", grouped(*findings.runs));
  return element("dl", facts, "facts");
}

std::string result_html(const Result& result, const Findings& findings) {
  const auto verdict = outcome(result);
  const std::string_view word = verdict ? verdict_word(*verdict) : "";
  std::string value = value_sentence(result, findings);
  if (findings.regions && !result.estimate && !verdict) value = regions_sentence(*findings.regions);
  const std::string headline = verdict ? verdict_sentence(result, findings) : std::exchange(value, {});
  const std::string property = element("span", word, "badge") + element("b", escaped(result.name)) +
                               element("code", escaped(result.property));
  return element("section",
                 element("p", property, "property") + element("h2", escaped(headline)) +
                     element("p", escaped(value), "lead") +
                     element("p", escaped(grounds_sentence(result)), "grounds") +
                     element("pre", escaped(result.error)) + facts_html(result, findings) +
                     history_figure(result) + periods_figure(result),
                 fmt::format("result {}", word)) +
         '\n';
}

std::string parameters_html(const Findings& findings) {
  std::string rows;
  for (const auto& [name, estimate] : findings.parameters) {
    const Figures figures(estimate, std::nullopt);
    rows += element("tr", element("td", element("code", escaped(name))) + element("td", figures.value) +
                              element("td", figures.lower + " to " + figures.upper));
  }
  if (!rows.empty())
    rows = fmt::format("<tr><th>Parameter</th><th>Mean</th><th>{} interval</th></tr>{}",
                       findings.confidence ? percent(*findings.confidence) : "", rows);
  std::string ranges;
  if (findings.regions && findings.draws.empty()) {
    for (const std::string& range : region_ranges(*findings.regions)) ranges += element("li", escaped(range));
  }
  const std::string figures = element("div", space_figures(findings) + marginal_figures(findings), "figures");
  std::string legend;
  if (!figures.empty() && !findings.results.empty() &&
      (findings.regions || findings.results.front().threshold)) {
    legend = fmt::format(R"(<li class="holds">{} holds</li><li class="fails">fails</li>{})",
                         element("code", escaped(findings.results.front().property)),
                         findings.regions ? R"(<li class="unknown">not known</li>)" : "");
  }
  return section("Parameters", element("ul", legend, "legend") + figures + element("ul", ranges, "ranges") +
                                   element("table", rows));
}

std::string example_html(std::string_view title, std::span<const std::string> run) {
  if (run.size() < 2) return {};
  std::string symbols;
  for (std::size_t at = 0; at < std::min(run.size(), most_example_symbols); ++at) {
    symbols += element("li", escaped(run[at]), at % 2 == 0 ? "output" : "input");
  }
  if (run.size() > most_example_symbols)
    symbols += element("li", "and " + counted((run.size() - most_example_symbols) / 2, "more step"));
  return element("h3", title) + element("ol", symbols, "run");
}

/// Sets what the words put in quotes as code.
std::string instruction_html(std::string_view line) {
  if (std::ranges::count(line, '"') % 2 == 1) return escaped(line);
  std::string html;
  while (!line.empty()) {
    html += escaped(take_until(line, '"'));
    html += element("code", escaped(take_until(line, '"')));
  }
  return html;
}

std::string strategy_html(const Result& result, const Findings& findings) {
  if (!result.strategy || has_seen_nothing(result) || !findings.workload.empty() ||
      (findings.model && findings.model->is_chain))
    return {};
  std::string lines;
  for (const std::string& line : instructions(*result.strategy, result.example_run, most_strategy_lines)) {
    lines += element("li", instruction_html(line));
  }
  if (lines.empty()) return {};
  const std::string subject =
      findings.results.size() > 1 ? element("p", "For " + element("code", escaped(result.property))) : "";
  return section(strategy_title(result),
                 subject + element("ul", lines, "plan") +
                     example_html(example_title(result, findings), result.example_run));
}

std::string failures_html(const Result& result, const Findings& findings) {
  std::string runs;
  for (const auto& run : result.likeliest_runs)
    runs += example_html(runs.empty() ? "Likeliest failing runs" : "", run);
  if (runs.empty()) return {};
  const std::string subject =
      findings.results.size() > 1 ? element("p", "For " + element("code", escaped(result.property))) : "";
  return section("Failures", subject + element("p", escaped(risk_sentence(result))) + runs);
}

std::string measurements_html(const Findings& findings) {
  constexpr std::array shown_shares{0.0, 0.5, 0.9, 0.99, 1.0};
  std::string rows;
  for (const MeasurementSummary& summary : findings.measurements) {
    std::string cells =
        element("td", element("code", escaped(summary.name))) +
        element("td", summary.output.empty() ? "any" : element("code", escaped(summary.output))) +
        element("td", grouped(summary.count)) + element("td", rounded(summary.mean, 3));
    for (const auto& [share, value] : summary.quantiles) {
      if (std::ranges::contains(shown_shares, share)) cells += element("td", rounded(value, 3));
    }
    rows += element("tr", cells);
  }
  if (rows.empty()) return {};
  return section("Measurements",
                 quantile_figures(findings) +
                     element("table",
                             "<tr><th>Name</th><th>Output</th><th>Steps</th><th>Mean</th><th>Least</th>"
                             "<th>50%</th><th>90%</th><th>99%</th><th>Greatest</th></tr>" +
                                 rows));
}

std::string model_html(const Findings& findings) {
  if (!findings.model) return {};
  const Result* marked = findings.workload.empty() ? featured_result(findings) : nullptr;
  std::string intro = escaped(model_sentence(*findings.model));
  if (findings.model->has_parameters)
    intro += " Probabilities that depend on parameters are shown at the parameters' estimates.";
  if (marked != nullptr && findings.results.size() > 1)
    intro += " The strategy is that for " + element("code", escaped(marked->property)) + '.';
  return section(
      "Model", element("p", intro) +
                   model_explorer(*findings.model, marked, findings.changes.value_or(std::vector<Change>())));
}

std::string changes_html(const Findings& findings) {
  if (!findings.changes) return {};
  std::string html = element("p", escaped(changes_sentence(findings)));
  for (const Change& change : *findings.changes) {
    const std::string title = escaped(change_sentence(change));
    html += change.run.size() < 2 ? element("h3", title) : example_html(title, change.run);
  }
  return section("Changes", html);
}

std::string ranges_html(const Findings& findings) {
  std::string legend;
  for (const std::string& line : ranges_legend(findings)) legend += escaped(line) + '\n';
  std::string rows;
  for (const std::vector<std::string>& row : ranges_table(findings)) {
    std::string cells;
    for (const std::string& cell : row) cells += element(rows.empty() ? "th" : "td", escaped(cell));
    rows += element("tr", cells);
  }
  return section("Values", range_figures(findings) + element("pre", legend) + element("table", rows));
}

std::string summary_html(const Findings& findings) {
  if (properties_in_ranges(findings) > 0) return ranges_html(findings);
  std::string html;
  for (const Result& result : findings.results) html += result_html(result, findings);
  for (const Result& result : findings.results) html += failures_html(result, findings);
  html += measurements_html(findings);
  if (findings.fit) html += section("Test runs", element("p", escaped(fit_sentence(*findings.fit))));
  std::string notes;
  for (const std::string& note : findings.notes) notes += element("p", escaped(note));
  return html + section("Notes", notes) + changes_html(findings) + parameters_html(findings);
}

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./,:=@%+";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  return '\'' + replaced(word, "'", "'\\''") + '\'';
}

std::string command_html(std::span<const std::string> command) {
  if (command.empty()) return {};
  std::string line;
  for (const std::string& word : command) line += (line.empty() ? "" : " ") + shell_word(word);
  const auto is_log = [](const std::string& word) { return word == "--log" || word.starts_with("--log="); };
  const std::string_view hint = std::ranges::any_of(command, is_log)
                                    ? "It carries on from its log. Name a new one to start afresh."
                                    : "";
  return section("To repeat this", element("pre", escaped(line), "command") + element("small", hint));
}

std::string fragment(const std::string& content) {
  return fmt::format(R"(<div class="assay"><style>{}</style>{}<script>{}</script></div>)", page_style(),
                     content, page_script());
}

}  // namespace

std::string findings_html(const Findings& findings, std::span<const std::string> command) {
  std::string title = "assay report";
  if (!findings.results.empty()) {
    const auto verdict = findings.results.size() == 1 ? outcome(findings.results.front()) : std::nullopt;
    title = fmt::format("{}: {}", verdict ? verdict_word(*verdict) : "assay",
                        abridged(findings.results.front().property));
  }
  std::string content = summary_html(findings) + model_html(findings);
  for (const Result& result : findings.results) content += strategy_html(result, findings);
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{}</title>
<style>{}</style>
</head>
<body class="assay page">
<main>
<h1>assay <span>report</span></h1>
{}{}</main>
<script>{}</script>
</body>
</html>
)",
                     escaped(title), page_style(), content, command_html(command), page_script());
}

std::string findings_fragment(const Findings& findings) {
  return fragment(summary_html(findings));
}

std::string model_fragment(const Model& model) {
  return fragment(model_explorer(model, nullptr));
}

}  // namespace assay
