#pragma once

#include <memory>

#include "assay/learn/absorbing.hpp"
#include "assay/learn/design/design.hpp"

namespace assay {

/// Makes `strategy` end its run at any absorbing output. `absorbing` must know the strategy's outputs.
void end_when_absorbed(Strategy& strategy, const Absorbing& absorbing);

/// As `design`, but its runs end at the absorbing outputs that have been seen.
std::unique_ptr<Design> ending_when_absorbed(std::unique_ptr<Design> design, Absorbing absorbing);

}  // namespace assay
