#pragma once

#include <span>
#include <vector>

#include "assay/parametric/study.hpp"

namespace assay {

/// An MDP whose state follows from the observations.
struct ObservedMdp {
  Mdp mdp;
  std::vector<Start> starts;
  std::vector<InputId> input;   ///< By choice; nothing if runs cannot send it.
  std::vector<OutputId> shown;  ///< By state: its observation.
};

struct BeliefMdp : ObservedMdp {
  /// By choice: the chi-squared distance between the two predictions of the reply.
  std::vector<double> separation;
};

/// The pairs of beliefs about the hidden state that runs can reach, under two sets of values of the model's
/// functions. Close pairs count as one, which can make a plan worse, but no verdict wrong.
BeliefMdp belief_mdp(const Study& study, std::span<const double> one, std::span<const double> other);

}  // namespace assay
