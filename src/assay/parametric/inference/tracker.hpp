#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "assay/parametric/inference/observer.hpp"

namespace assay {

/// The states that a run may be in, in order. They all show one observation.
using Support = std::vector<StateId>;

/// What one step does to the support.
struct SupportStep {
  /// One way for it to have happened. `from` and `to` are places in the supports.
  struct Way {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    ChoiceId choice;  ///< Nothing if the state stays as it is, for certain.
    std::uint32_t transition = 0;
  };

  const Support* from = nullptr;
  const Support* to = nullptr;  ///< Empty if the model rules the step out.
  Step step;                    ///< In the symbols of the runs.
  std::vector<Way> ways;
};

/// Follows the support through runs: a subset construction, built as far as they go.
class Tracker {
 public:
  /// Both must outlive it.
  Tracker(const Model& model, const Observer& observer) : model_(model), observer_(observer) {}

  /// What these return lives as long as the tracker.
  const Support& support(Support states) { return supports_.try_emplace(std::move(states)).first->first; }
  const SupportStep& after(const Support& from, Step step);

 private:
  const Model& model_;
  const Observer& observer_;
  /// With the steps from each, by input and observation.
  std::map<Support, std::map<Step, SupportStep>> supports_;
};

}  // namespace assay
