#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/model/model.hpp"

namespace assay {

/// Added to the last output of a complete run, where other runs go on from the same one.
inline constexpr const char* end_mark = "&(end)";

/// The parts of an output between its `&` signs, without the spaces round them.
std::vector<std::string_view> propositions(std::string_view output);

/// Whether `label` is one of the output's propositions, or the whole output. So is `label=true`.
bool shows_label(std::string_view output, std::string_view label);

/// The number that a proposition `name=3` gives to `name`; `true` and `false` count as 1 and 0.
std::optional<double> shown_number(std::string_view output, std::string_view name);

/// The same for a name that a property reads. It also takes `inf`, and throws `InputError` for any other
/// value that is no number, such as `900ms` or `None`, which would otherwise slip past every bound.
std::optional<double> read_number(std::string_view output, std::string_view name);

/// What `model` replies in `state` when it is played as a system.
std::string output_text(const Model& model, StateId state);

}  // namespace assay
