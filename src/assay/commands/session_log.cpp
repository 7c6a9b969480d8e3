#include "assay/commands/session_log.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "assay/base/error.hpp"

namespace assay {
namespace {

std::string make_temporary_folder() {
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "assay-XXXXXX";
  if (error || ::mkdtemp(folder.data()) == nullptr) {
    throw InputError("cannot make a temporary file for the runs: set TMPDIR, or give [[--log]]");
  }
  return folder;
}

}  // namespace

SessionLog::SessionLog(const CampaignOptions& options) : callbacks_(options.callbacks) {
  if (!options.log.empty()) {
    log_.emplace(options.log, callbacks_.warn);
  } else if (options.system.names_one() && !options.system.is_simulated()) {
    temporary_folder_ = make_temporary_folder();
    log_.emplace(temporary_folder_ + "/runs.csv", callbacks_.warn);
  }
}

SessionLog::~SessionLog() {
  std::error_code ignored;
  if (!temporary_folder_.empty()) std::filesystem::remove_all(temporary_folder_, ignored);
}

void SessionLog::keep() {
  if (!log_ || log_->run_count() == 0 || temporary_folder_.empty()) return;
  temporary_folder_.clear();
  callbacks_.warn(fmt::format("the {} finished runs are kept. To carry on from them, add [[--log {}]]",
                              log_->run_count(), log_->path()));
}

}  // namespace assay
