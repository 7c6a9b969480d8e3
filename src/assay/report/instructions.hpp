#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "assay/model/strategy.hpp"

namespace assay {

/// A strategy in words. One that sends fixed inputs whatever the replies has its repeats folded:
/// `Send "login", then "query" and "cancel" in turn 20 times, then "get".` Others are as in `strategy_words`.
std::vector<std::string> instructions(const Strategy& strategy, std::span<const std::string> example_run,
                                      std::size_t most_lines);

}  // namespace assay
