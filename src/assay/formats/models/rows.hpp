#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "assay/model/model.hpp"

namespace assay {

struct Probability {
  double value = 0;
  double rounding = 0;  ///< How far off it may be, going by the digits that were written.
};

/// Reads `0.25`, `2.5E-1` or `1/4`.
std::optional<Probability> parse_probability(std::string_view text);

struct Branch {
  StateId to;
  Probability probability;
};

/// Adds a choice, with one transition for each distinct target. Throws `InputError` unless the branches sum
/// to 1, but for rounding. It sorts them.
void add_row(Model& model, InputId input, std::span<Branch> branches);

/// Ends a state, with a loop if it has no choice.
void end_state(Model& model);

/// Removes states that no other leads to. The rest keep their order.
void remove_states(Model& model, const StateSet& gone);

}  // namespace assay
