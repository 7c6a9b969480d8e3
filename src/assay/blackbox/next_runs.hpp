#pragma once

#include <vector>

#include "assay/blackbox/standing.hpp"
#include "assay/learn/design/design.hpp"

namespace assay {

/// What the runs of a batch are made from.
struct Workshop {
  Learner& learner;
  Design& explorer;
  /// If not, the explorer chooses every run but the check runs.
  bool aims = true;
  const Query& query;
  std::span<const std::string> labels;
  Random& random;
};

/// The strategy of the check runs, going on for ever where the crossing consists in that.
Strategy lasting_strategy(const Standing& standing, const Query& query, const Alphabet& alphabet,
                          std::span<const std::string> labels);

/// Those with only a handful of samples.
std::size_t barely_tried_rows(const Hypothesis& hypothesis);

/// The longest that an exploring run may be, where the model has states `depth` steps deep. With several
/// instances, one that outlasts two batches leaves the others idle.
std::optional<std::uint32_t> exploring_length(const BatchSize& size, std::uint32_t depth);

/// Shares a batch among whatever the argument still lacks.
std::vector<Experiment> next_runs(const Standing& standing, const Workshop& workshop, const BatchSize& size);

/// About how many more steps the argument needs if the model is right. It may be infinite.
double steps_needed(const Standing& standing, const Learner& learner, const Terms& terms);

}  // namespace assay
