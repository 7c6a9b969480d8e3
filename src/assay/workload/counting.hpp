#pragma once

#include <functional>
#include <memory>

#include "assay/campaign/inquiry.hpp"
#include "assay/learn/product.hpp"
#include "assay/model/run_store.hpp"
#include "assay/workload/workload.hpp"

namespace assay {

struct CountingSettings {
  using MakeInquiry = std::function<std::unique_ptr<Inquiry>(const Alphabet&, Questions)>;

  Workload workload;
  /// Then each query has a threshold. Otherwise it spends the budget on estimates.
  bool gives_verdicts = false;
  bool no_reset = false;
  /// Without a system: the runs are the workload's own, and in no order of time.
  bool is_stitched = false;
  /// Answers a query that counting cannot, for a system with one input, if it `can_model` that query.
  MakeInquiry on_model;
  std::function<bool(const Query&)> can_model;
  /// Learns the model to show, from all the runs. If it is empty, there is none.
  MakeInquiry learner;
  std::size_t most_learned_steps = SIZE_MAX;
};

/// Gives `findings` the model of `settings.learner`, if it is wanted, and its measurements if there is no
/// verdict.
void learn_model(const RunStore& runs, const Alphabet& alphabet, const std::vector<std::string>& labels,
                 const CountingSettings& settings, Findings& findings);

/// Answers queries about one use of a system by counting runs: those of the workload, or without a system the
/// recorded ones. Queries share their runs. `alphabet` must outlive the inquiry.
std::unique_ptr<Inquiry> counting_inquiry(const Alphabet& alphabet, const Questions& questions,
                                          const Terms& terms, CountingSettings settings);

}  // namespace assay
