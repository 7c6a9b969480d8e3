#include "assay/report/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "assay/base/text.hpp"
#include "assay/model/output.hpp"
#include "assay/report/instructions.hpp"
#include "assay/report/numbers.hpp"
#include "assay/report/ranges.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

constexpr std::size_t line_width = 100;
constexpr std::size_t most_strategy_lines_in_text = 6;
constexpr std::size_t most_example_steps = 10;
constexpr std::size_t most_repeated_parts = 4;
constexpr std::size_t most_changes_in_text = 5;
constexpr std::size_t most_ranges = 8;

/// Wraps at spaces. Later lines are indented by `hang` more than the first.
void append_wrapped(std::string& text, std::size_t indent, std::string_view paragraph, std::size_t hang = 0) {
  while (!paragraph.empty()) {
    std::size_t end = paragraph.find('\n');
    if (std::min(end, paragraph.size()) + indent > line_width) {
      end = paragraph.rfind(' ', line_width - indent);
      if (end == std::string_view::npos) end = paragraph.find_first_of(" \n");
    }
    text.append(indent, ' ').append(paragraph.substr(0, end)).push_back('\n');
    paragraph.remove_prefix(end == std::string_view::npos ? paragraph.size() : end + 1);
    indent += std::exchange(hang, 0);
  }
}

/// Of an output with many parts, only those that the one before it lacked.
std::string news(std::string_view output, std::string_view before) {
  std::vector<std::string_view> parts = propositions(output);
  if (parts.size() <= most_repeated_parts) return abridged(output);
  const auto dropped = std::erase_if(parts, [&](std::string_view part) { return shows_label(before, part); });
  if (dropped > 0) parts.insert(parts.begin(), "…");
  return abridged(fmt::to_string(fmt::join(parts, "&")));
}

/// `idle -send-> timeout -retry-> lost`, without the middle of a long run.
std::string run_text(std::span<const std::string> run) {
  std::string text = abridged(run.front());
  const std::size_t steps = run.size() / 2;
  for (std::size_t step = 0; 2 * step + 2 < run.size(); ++step) {
    if (steps > most_example_steps + 1 && step == most_example_steps / 2) {
      text += fmt::format(" ({} more steps)", steps - most_example_steps);
      step = steps - most_example_steps / 2;
    }
    text += fmt::format(" -{}-> {}", abridged(run[2 * step + 1]), news(run[2 * step + 2], run[2 * step]));
  }
  return text;
}

void append_strategy(std::string& text, const Result& result) {
  const auto lines = instructions(*result.strategy, result.example_run, most_strategy_lines_in_text);
  if (lines.size() == 1)
    return append_wrapped(text, 2, fmt::format("{}: {}", strategy_title(result), lines[0]), 2);
  if (!lines.empty()) append_wrapped(text, 2, fmt::format("{}:", strategy_title(result)));
  for (const std::string& line : lines) append_wrapped(text, 4, line, 3);
}

void append_result(std::string& text, const Result& result, const Findings& findings) {
  if (const auto verdict = outcome(result)) {
    for (const char letter : verdict_word(*verdict)) text += static_cast<char>(letter - 'a' + 'A');
    text += "  ";
  }
  text += fmt::format("{}{}{}\n", result.name, result.name.empty() ? "" : ": ", result.property);
  if (!result.error.empty())
    text += fmt::format("  Not answered: {}\n", replaced(result.error, "\n", "\n  "));
  if (!has_seen_nothing(result) || result.verdict != Verdict::holds) {
    append_wrapped(text, 2, verdict_sentence(result, findings));
    append_wrapped(text, 2, value_sentence(result, findings));
  }
  append_wrapped(text, 2, grounds_sentence(result));
  append_wrapped(text, 2, risk_sentence(result), 2);
  if (!result.likeliest_runs.empty()) append_wrapped(text, 2, "Likeliest failing runs:");
  for (const auto& run : result.likeliest_runs) append_wrapped(text, 4, run_text(run), 2);
  if (!findings.workload.empty()) return;
  // Those who check or estimate many properties at once want the values; the report has the rest.
  const bool is_brief = !result.verdict && findings.results.size() > 1;
  if (is_brief || has_seen_nothing(result) || (findings.model && findings.model->is_chain)) return;
  if (result.strategy) append_strategy(text, result);
  if (result.example_run.size() > 1)
    append_wrapped(text, 2,
                   fmt::format("{}: {}", example_title(result, findings), run_text(result.example_run)), 2);
}

void append_regions(std::string& text, const Regions& regions) {
  append_wrapped(text, 2, regions_sentence(regions));
  if (const auto ranges = region_ranges(regions); ranges.size() <= most_ranges) {
    for (const std::string& range : ranges) append_wrapped(text, 4, range);
  }
}

void append_parameters(std::string& text, const Findings& findings) {
  text += "Parameters:\n";
  for (const auto& [name, estimate] : findings.parameters) {
    const Figures figures(estimate, std::nullopt);
    const std::string interval = interval_phrase(figures, findings.confidence);
    text += fmt::format("  {} = {}{}\n", name, figures.value, interval.empty() ? "" : " (" + interval + ")");
  }
}

void append_changes(std::string& text, const Findings& findings) {
  append_wrapped(text, 0, changes_sentence(findings));
  const std::span changes(*findings.changes);
  for (const Change& change : changes.first(std::min(changes.size(), most_changes_in_text))) {
    append_wrapped(text, 2, change_sentence(change), 2);
    append_wrapped(text, 4, run_text(change.run), 2);
  }
  if (changes.size() > most_changes_in_text)
    append_wrapped(text, 2, "The JSON and the report have the rest.");
}

std::string ranges_text(const Findings& findings) {
  std::string text;
  for (const std::string& line : ranges_legend(findings)) text += line + '\n';
  const auto rows = ranges_table(findings);
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  }
  for (const auto& row : rows) {
    text += '\n';
    for (std::size_t at = 0; at < row.size(); ++at)
      text += fmt::format("{:<{}}", row[at], at + 1 < row.size() ? widths[at] + 2 : 1);
  }
  return text + '\n';
}

}  // namespace

std::string findings_text(const Findings& findings) {
  if (properties_in_ranges(findings) > 0) return printable(ranges_text(findings));
  std::string text;
  for (const Result& result : findings.results) {
    append_result(text, result, findings);
    if (findings.regions && findings.parameters.empty()) append_regions(text, *findings.regions);
    text += '\n';
  }

  if (!findings.parameters.empty()) append_parameters(text, findings);
  if (findings.changes) append_changes(text, findings);
  for (const MeasurementSummary& summary : findings.measurements) {
    if (summary.output.empty()) append_wrapped(text, 0, quantiles_sentence(summary), 2);
  }
  append_wrapped(text, 0, effort_sentence(findings));
  if (findings.fit) append_wrapped(text, 0, fit_sentence(*findings.fit));
  for (const std::string& note : findings.notes) append_wrapped(text, 0, note);
  if (text.ends_with("\n\n")) text.pop_back();
  return printable(text);
}

}  // namespace assay
