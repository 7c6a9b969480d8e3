#pragma once

#include <optional>
#include <string>

#include "assay/model/alphabet.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Beyond this many steps, few runs still agree.
inline constexpr std::size_t compared_steps = 12;

/// Says so, in a sentence, if the system drifts or its reset does not reset. It compares only runs that agree
/// in everything so far, so neither a wrong model nor a change of strategy can raise the alarm.
std::optional<std::string> broken_premise(const RunStore& runs, const Alphabet& alphabet);

/// The same comparison, of the runs from `first_new` on with those before: a clause that says how they
/// differ.
std::optional<std::string> difference_since(const RunStore& runs, std::size_t first_new,
                                            const Alphabet& alphabet);

}  // namespace assay
