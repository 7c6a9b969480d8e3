#include "assay/commands/saving.hpp"

#include <exception>
#include <filesystem>
#include <set>

#include "assay/base/files.hpp"
#include "assay/formats/models.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/report/html.hpp"
#include "assay/report/junit.hpp"
#include "assay/report/words.hpp"

namespace assay {
namespace {

/// Runs read twice would count twice, and a file written over another would destroy it.
void refuse_repeated_files(const std::vector<std::string>& paths) {
  namespace fs = std::filesystem;
  std::set<fs::path> files;
  for (const std::string& path : paths) {
    std::error_code error;
    const fs::path file = fs::weakly_canonical(fs::absolute(path, error), error);
    if (path.empty() || error || fs::is_other(file, error)) continue;
    if (!files.insert(file).second) throw InputError(path + " is named twice, and can serve only once");
  }
}

void spell_options(Findings& findings, const OptionSpelling& spelling) {
  const auto spell = [&](std::string& sentence) { sentence = with_options_spelled(sentence, spelling); };
  for (std::string& note : findings.notes) spell(note);
  for (Result& result : findings.results) spell(result.reason);
  for (Result& result : findings.results) spell(result.error);
}

}  // namespace

void check_savable(const SaveOptions& save, std::vector<std::string> sources) {
  sources.insert(sources.end(), {save.model, save.strategy, save.report, save.junit});
  refuse_repeated_files(sources);
  if (!save.model.empty()) check_model_writable(save.model);
  if (!save.strategy.empty()) check_writable(save.strategy);
  if (!save.report.empty()) check_writable(save.report);
  if (!save.junit.empty()) check_writable(save.junit);
}

void save_findings(Findings& findings, const CommonOptions& options, double seconds) {
  spell_options(findings, options.callbacks.spelling);
  const SaveOptions& save = options.save;
  const auto can_save = [&](const std::string& path, const void* content, const std::string& what) {
    if (!path.empty() && content == nullptr)
      options.callbacks.warn("there is no " + what + " to write to " + path);
    return !path.empty() && content != nullptr;
  };
  const Result* featured = featured_result(findings);
  const Strategy* strategy = featured != nullptr ? featured->strategy.get() : nullptr;
  std::exception_ptr first_error;
  const auto attempt = [&](bool is_wanted, const auto& write) {
    try {
      if (is_wanted) write();
    } catch (const std::exception&) {
      if (!first_error) first_error = std::current_exception();
    }
  };
  attempt(can_save(save.model, findings.model.get(), "model"), [&] {
    write_model(save.model, *findings.model);
    for (const std::string& warning : export_warnings(save.model, *findings.model))
      options.callbacks.warn(warning);
  });
  attempt(can_save(save.strategy, strategy, "strategy"),
          [&] { write_whole(save.strategy, strategy_json(*strategy)); });
  attempt(!save.report.empty(), [&] { write_whole(save.report, findings_html(findings, save.command)); });
  attempt(!save.junit.empty(), [&] { write_whole(save.junit, findings_junit(findings, seconds)); });
  if (!first_error) return;
  options.callbacks.salvage(findings);
  std::rethrow_exception(first_error);
}

}  // namespace assay
