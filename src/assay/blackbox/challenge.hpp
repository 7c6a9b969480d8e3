#pragma once

#include <span>
#include <vector>

#include "assay/blackbox/doubt/secrets.hpp"
#include "assay/blackbox/doubt/survey.hpp"
#include "assay/learn/design/design.hpp"

namespace assay {

struct Challenge {
  std::vector<Experiment> experiments;
  /// About how many steps it would take to close all the secrets at this batch's pace.
  double steps_needed = 0;
};

/// Runs that pass through as many open secrets per step as they can. There are none if no run of the allowed
/// length reaches one. Where a secret may be a stall, they go on to their end, since only that shows it.
Challenge plan_challenge(const Survey& survey, const Alphabet& alphabet, std::span<const OpenSecret> secrets,
                         const BatchSize& size, Random& random);

}  // namespace assay
