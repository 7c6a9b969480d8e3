#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/formats/traces/run_tape.hpp"

namespace assay {

/// Reads one run from each row. `preview` has the first of the same rows.
void read_lines(Rows& rows, Rows& preview, const TraceOptions& options, RunTape& runs);

/// Reads one run from each list. Unlike a line, a list is never a title, and never cut off.
void read_lists(const std::function<std::optional<std::vector<std::string>>()>& next_run,
                const TraceOptions& options, RunTape& runs);

}  // namespace assay
