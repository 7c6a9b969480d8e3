#include "assay/report/ranges.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/report/numbers.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

std::string column_name(const Result& result, std::size_t place, std::size_t count) {
  if (!result.name.empty()) return result.name;
  return count == 1 ? "value" : fmt::format("({})", place + 1);
}

std::string cell_text(const Result& result) {
  if (!result.error.empty()) return "error";
  std::string text = result.estimate ? value_figure(result) : "";
  if (const auto verdict = outcome(result))
    text.append(text.empty() ? "" : " ").append(verdict_word(*verdict));
  return text;
}

std::string combination_text(const Result& result) {
  std::string text;
  for (const auto& [name, value] : result.constants)
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, value);
  return text;
}

}  // namespace

std::size_t properties_in_ranges(const Findings& findings) {
  if (findings.results.empty() || findings.results.front().constants.empty()) return 0;
  return std::ranges::count(findings.results, findings.results.front().constants, &Result::constants);
}

std::vector<std::vector<std::string>> ranges_table(const Findings& findings) {
  const std::size_t count = properties_in_ranges(findings);
  std::vector<std::vector<std::string>> rows(1);
  for (const auto& [name, value] : findings.results.front().constants) rows[0].push_back(name);
  for (std::size_t at = 0; at < findings.results.size(); ++at) {
    const Result& result = findings.results[at];
    if (at < count) rows[0].push_back(column_name(result, at, count));
    if (at % count == 0) {
      rows.emplace_back();
      for (const auto& [name, value] : result.constants) rows.back().push_back(fmt::to_string(value));
    }
    rows.back().push_back(cell_text(result));
  }
  return rows;
}

std::vector<std::string> ranges_legend(const Findings& findings) {
  const std::size_t count = properties_in_ranges(findings);
  std::vector<std::string> lines;
  for (std::size_t place = 0; place < count; ++place) {
    const Result& first = findings.results[place];
    lines.push_back(fmt::format("{}: {}", column_name(first, place, count), first.property));
    for (const auto remark : {&Result::error, &Result::reason}) {
      for (std::size_t at = place; at < findings.results.size(); at += count) {
        const Result& result = findings.results[at];
        if ((result.*remark).empty()) continue;
        lines.push_back(fmt::format("  At {}: {}", combination_text(result), result.*remark));
        break;
      }
    }
  }
  return lines;
}

}  // namespace assay
