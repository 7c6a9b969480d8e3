#pragma once

#include <memory>

#include "assay/learn/absorbing.hpp"
#include "assay/learn/design/design.hpp"

namespace assay {

/// Chen and Nielsen's design (2012): after each history, the input with the highest gain on the prefix tree.
/// Runs have geometric lengths, and end early at an absorbing output. The runs that are there at the first
/// planning are its prior knowledge, and set the mean length.
std::unique_ptr<Design> tree_gain_design(Absorbing absorbing);

}  // namespace assay
