#pragma once

#include <memory>
#include <span>

#include "assay/check/likelihood.hpp"
#include "assay/commands/options.hpp"
#include "assay/workload/counting.hpp"

namespace assay {

/// All inputs alike if the options name none.
Workload chosen_workload(const WorkloadOptions& options);

/// Whether the query reads a measurement or needs the long run, which a learned model does not have.
bool needs_counting(const Query& query, const Alphabet& alphabet);

/// Throws `InputError`, and asks for a workload, if a query needs counting.
void require_no_counting(const Questions& questions, const Alphabet& alphabet);

/// The workload as a strategy for a known model. `recorded` are the runs that it may be taken from.
Strategy workload_for(const Model& model, const WorkloadOptions& options, const TestRuns& recorded);

/// Whether a property bounds a reward in a model where inputs earn some. Their mean would not do for that.
bool bounds_input_rewards(const Model& model, std::span<const Property> properties);

/// The chain that `check` solves under a workload.
std::shared_ptr<const Model> chain_for(const Model& model, std::span<const Property> properties,
                                       const CheckOptions& options, const TestRuns& recorded);

/// Throws `InputError` if a deadline is on something that is not measured, or an option needs a workload.
void check_workload_options(const CampaignOptions& options, const Questions& questions,
                            const Alphabet& alphabet);

/// `settings` needs only `gives_verdicts`, `on_model` and `learner`.
std::unique_ptr<Inquiry> workload_inquiry(const CampaignOptions& options, const Alphabet& alphabet,
                                          const Questions& questions, const Terms& terms,
                                          CountingSettings settings);

}  // namespace assay
