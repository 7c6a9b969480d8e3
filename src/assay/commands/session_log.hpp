#pragma once

#include <optional>
#include <string>

#include "assay/campaign/log.hpp"
#include "assay/commands/options.hpp"

namespace assay {

/// Where a session's runs go: to `--log`, or else, for a real system, to a temporary file.
class SessionLog {
 public:
  explicit SessionLog(const CampaignOptions& options);
  SessionLog(const SessionLog&) = delete;
  SessionLog& operator=(const SessionLog&) = delete;
  /// Removes a temporary log, unless it was kept.
  ~SessionLog();

  /// Null if runs are not logged.
  Log* get() { return log_ ? &*log_ : nullptr; }
  /// The session may need to be carried on: tells the user where its runs are, if there are any.
  void keep();

 private:
  const Callbacks& callbacks_;
  std::string temporary_folder_;
  std::optional<Log> log_;
};

}  // namespace assay
