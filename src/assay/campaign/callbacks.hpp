#pragma once

#include <functional>
#include <string>

#include "assay/base/messages.hpp"

namespace assay {

struct Findings;
struct Status;

/// How a command talks to its caller while it works. All are called on the caller's thread.
struct Callbacks {
  std::function<void(const std::string&)> warn = [](const std::string&) {};
  /// Called up to ten times a second.
  std::function<void(const Status&)> progress = [](const Status&) {};
  /// Asked as often. Once it is true, a campaign ends with what it has found so far.
  std::function<bool()> interrupted = [] { return false; };
  /// For the sentences in the findings. Errors and warnings come as they are, for the caller to spell.
  OptionSpelling spelling = command_line_spelling;
  /// Gets what was found, just before an error that must not hide it: the system failed, or a file could not
  /// be written.
  std::function<void(const Findings&)> salvage = [](const Findings&) {};
};

}  // namespace assay
