#pragma once

#include <span>
#include <string>
#include <vector>

#include "assay/campaign/findings.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

struct Changes {
  std::vector<Change> shown;
  /// The inputs that lead to rows where more tries may well show a change, the likeliest first.
  std::vector<std::vector<InputId>> suspected;
};

/// The rows, of the model learned from `before`, in which the runs `after` got an output at another rate; the
/// surest first. If the system is the same and that model's states are right, the chance of finding any is at
/// most `false_alarm`, however the inputs were chosen and whenever either campaign stopped. Half of that
/// chance goes to the outputs with one of the `labels`, as the properties are about those.
Changes changes_between(const RunStore& before, const RunStore& after, const Alphabet& alphabet,
                        double false_alarm, std::span<const std::string> labels = {});

/// The log of an e-value against two rates being one: the likelihood of each under a prior of its own, over
/// that of the best common rate (Wasserman, Ramdas and Balakrishnan, 2020).
double log_evidence_of_change(Change::Rate before, Change::Rate after);

}  // namespace assay
