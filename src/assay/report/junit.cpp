#include "assay/report/junit.hpp"

#include <fmt/format.h>

#include <set>

#include "assay/report/page/markup.hpp"
#include "assay/report/text.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

/// XML forbids two characters that HTML allows.
std::string xml_text(std::string_view text) {
  return replaced(replaced(escaped(text), "\uFFFE", "\\ufffe"), "\uFFFF", "\\uffff");
}

/// A parser would turn these into spaces.
std::string xml_attribute(std::string_view text) {
  return replaced(replaced(xml_text(text), "\n", "&#10;"), "\t", "&#9;");
}

/// There is no `system-out`: Jenkins and GitLab look for the names of attachments in it, and an output could
/// pose as one.
std::string problem_xml(const Result& result, Verdict verdict, Findings& alone) {
  alone.results = {result};
  return fmt::format("\n      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n    ",
                     verdict == Verdict::fails ? "failure" : "error", verdict_word(verdict),
                     xml_attribute(verdict_sentence(result, alone)), xml_text(findings_text(alone)));
}

}  // namespace

std::string findings_junit(const Findings& findings, double seconds) {
  Findings alone = findings;
  std::set<std::string> names;
  std::size_t failures = 0;
  std::size_t errors = 0;
  std::string cases;
  for (const Result& result : findings.results) {
    // GitLab shows only one of the cases that share a name.
    const std::string& given = result.name.empty() ? result.property : result.name;
    std::string name = given;
    for (std::size_t copy = 2; !names.insert(name).second; ++copy) name = fmt::format("{} ({})", given, copy);
    const Verdict verdict = outcome(result).value_or(Verdict::holds);
    if (verdict == Verdict::fails) ++failures;
    if (verdict == Verdict::undecided) ++errors;
    cases += fmt::format("    <testcase classname=\"assay\" name=\"{}\" time=\"{:.3f}\">{}</testcase>\n",
                         xml_attribute(name), seconds / static_cast<double>(findings.results.size()),
                         verdict == Verdict::holds ? "" : problem_xml(result, verdict, alone));
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="0">
{1}  </testsuite>
</testsuites>
)",
                     fmt::format(R"(name="assay" tests="{}" failures="{}" errors="{}" time="{:.3f}")",
                                 findings.results.size(), failures, errors, seconds),
                     cases);
}

}  // namespace assay
