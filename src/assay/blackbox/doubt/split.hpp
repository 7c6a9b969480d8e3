#pragma once

#include <optional>

#include "assay/blackbox/doubt/contexts.hpp"

namespace assay {

/// The context whose outcomes differ most from those of the same rows elsewhere, in a way that bears on the
/// gain, if chance does not explain it.
std::optional<Context> exposed_secret(const ContextCounts& counts, const Prospects& prospects);

/// The game's hypothesis with the states split that it takes to tell the context from the rest, and the runs
/// counted again.
Hypothesis split_at(const Context& context, const ContextCounts& counts, const RunStore& runs);

/// A step, straight after certain inputs, that changes the system for the rest of the run.
struct Trigger {
  HistoryId history;
  Step step;
};

/// The game's hypothesis with a second copy of its states for what follows the trigger, and the runs counted
/// again.
Hypothesis split_after(const Trigger& trigger, const ContextCounts& counts, const RunStore& runs);

/// The same machine with a copy of each state for each output that leads there, and for each reset. The
/// copies keep the counts that they share.
Hypothesis split_by_output(const Hypothesis& hypothesis);

}  // namespace assay
