#pragma once

#include <cstdint>
#include <vector>

#include "assay/model/model.hpp"
#include "assay/workload/workload.hpp"

namespace assay {

/// When a chain's next input is drawn.
enum class Drawn {
  in_the_step,  ///< A step's reward is the mean over its inputs, which serves expected values.
  ahead,        ///< The next input is part of the state, so each step keeps its own input and reward.
};

/// What is left of a model once a workload picks its inputs.
struct InducedChain {
  /// `weight` times the probability of `model_transition` is part of that of `transition`.
  struct Term {
    std::uint32_t transition = 0;
    std::uint32_t model_transition = 0;
    double weight = 1;
  };

  /// Its states show what the model's do. Where the model refuses all that the workload sends, it loops.
  Model model;
  std::vector<StateId> model_state;  ///< By state.
  /// In order of `transition`. One that has none keeps its probability, whatever the model's are.
  std::vector<Term> terms;
};

/// The graph does not depend on the model's probabilities. Throws `InputError` if the workload names an input
/// that the model lacks.
InducedChain induced_chain(const Model& model, const Strategy& workload, Drawn drawn = Drawn::in_the_step);

/// A workload's function as a strategy, for the outputs that it leads `model` to. Throws `InputError` if it
/// chooses at random.
Strategy tabulated_workload(const Workload& workload, const Model& model);

}  // namespace assay
