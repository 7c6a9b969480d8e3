#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "assay/learn/hypothesis.hpp"
#include "assay/model/model.hpp"

namespace assay {

/// A hypothesis as users see it: one state for each pair of a hypothesis state and an output that leads
/// there.
struct LabelledModel {
  Model model;
  std::vector<StateId> state;       ///< By state: that of the hypothesis. Nothing for the sink.
  std::vector<ChoiceId> row;        ///< By choice: the index of its row. Nothing for a loop without an input.
  std::vector<std::uint32_t> edge;  ///< By transition: that of the hypothesis, or `no_edge`.

  static constexpr std::uint32_t no_edge = UINT32_MAX;
};

/// Probabilities are frequencies. Untried inputs lead to the `unknown` sink, and refused ones are left out.
/// `declared` names labels that exist even if no output shows them.
LabelledModel labelled_model(const Hypothesis& hypothesis, const Alphabet& alphabet,
                             std::span<const std::string> declared = {});

}  // namespace assay
