#include "assay/commands/saving.hpp"

#include <filesystem>
#include <set>

#include "assay/base/files.hpp"
#include "assay/formats/models.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/report/html.hpp"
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
}

}  // namespace

void check_savable(const SaveOptions& save, std::vector<std::string> sources) {
  sources.insert(sources.end(), {save.model, save.strategy, save.report});
  refuse_repeated_files(sources);
  if (!save.model.empty()) check_model_writable(save.model);
  if (!save.strategy.empty()) check_writable(save.strategy);
  if (!save.report.empty()) check_writable(save.report);
}

void save_findings(Findings& findings, const CommonOptions& options) {
  spell_options(findings, options.callbacks.spelling);
  const SaveOptions& save = options.save;
  const auto can_save = [&](const std::string& path, const void* content, const std::string& what) {
    if (!path.empty() && content == nullptr)
      options.callbacks.warn("there is no " + what + " to write to " + path);
    return !path.empty() && content != nullptr;
  };
  const Result* featured = featured_result(findings);
  const Strategy* strategy = featured != nullptr ? featured->strategy.get() : nullptr;
  if (can_save(save.model, findings.model.get(), "model")) {
    write_model(save.model, *findings.model);
    for (const std::string& warning : export_warnings(save.model, *findings.model))
      options.callbacks.warn(warning);
  }
  if (can_save(save.strategy, strategy, "strategy")) write_whole(save.strategy, strategy_json(*strategy));
  if (!save.report.empty()) write_whole(save.report, findings_html(findings, save.command));
}

}  // namespace assay
