#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/campaign/findings.hpp"

// The sentences that the text and the page share. A function returns nothing where there is nothing to say.

namespace assay {

std::string_view verdict_word(Verdict verdict);
/// A known model's true and false count as verdicts too.
std::optional<Verdict> outcome(const Result& result);

/// Whether a search never saw what the property is about, so that all strategies were alike.
inline bool has_seen_nothing(const Result& result) {
  return result.tried && !result.tried->unseen_labels.empty() && result.estimate &&
         (result.estimate->value == 0 || result.estimate->value == 1);
}

/// The result whose strategy is saved and drawn: the first that fails, or else the first that has one.
const Result* featured_result(const Findings& findings);

/// `The requirement is not met: the probability can be above 0.05.`
std::string verdict_sentence(const Result& result, const Findings& findings);
/// The value alone. One that a known model's verdict sets apart from the threshold never reads like it.
std::string value_figure(const Result& result);
/// The value and its interval.
std::string value_sentence(const Result& result, const Findings& findings);
/// What the verdict rests on, or what it would take to get one.
std::string grounds_sentence(const Result& result);
/// `Worst strategy`, or whatever else the property makes it.
std::string_view strategy_title(const Result& result);
/// Only a verdict on a black box shows a run that the system made. Others must not pass for one.
std::string_view example_title(const Result& result, const Findings& findings);

/// Which inputs and states the failures under a workload come with.
std::string risk_sentence(const Result& result);
/// `ms: mean 12.1, 50% at most 9.8, ...`
std::string quantiles_sentence(const MeasurementSummary& summary);

std::string regions_sentence(const Regions& regions);
/// For one parameter: `p from 0 to 0.25: holds`, and so on.
std::vector<std::string> region_ranges(const Regions& regions);

/// The test runs' log-likelihood, and which of them the model rules out.
std::string fit_sentence(const Fit& fit);

/// How many changes since the baseline were shown, and how far to trust that.
std::string changes_sentence(const Findings& findings);
/// `"lost" after "retry" went from 0% of 300 tries to 30% of 40.`
std::string change_sentence(const Change& change);

std::string model_sentence(const Model& model);
/// The steps and runs used, and the size of the model.
std::string effort_sentence(const Findings& findings);

}  // namespace assay
