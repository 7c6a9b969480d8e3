#pragma once

#include <string>
#include <vector>

#include "assay/cli/parser.hpp"
#include "assay/cli/terminal.hpp"

namespace assay::cli {

enum ExitStatus {
  done = 0,
  property_fails = 1,
  bad_input = 2,
  undecided = 3,
  system_failed = 4,
  internal_error = 5
};

/// Every command with its options. `words` are the arguments, for the report to quote.
std::vector<Command> command_table(Terminal& terminal, const std::vector<std::string>& words);

}  // namespace assay::cli
