#pragma once

#include <cstdint>
#include <functional>

#include "assay/model/ids.hpp"

namespace assay {

/// The choice in a state of an MDP after so many steps. Nothing ends the run.
using Policy = std::function<ChoiceId(StateId state, std::uint32_t time)>;

}  // namespace assay
