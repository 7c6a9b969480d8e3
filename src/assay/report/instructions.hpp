#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "assay/campaign/findings.hpp"

namespace assay {

/// A result's strategy in words. One that sends fixed inputs whatever the replies has its repeats folded:
/// `Send "login", then "query" and "cancel" in turn 20 times, then "get".` Others are as in `strategy_words`.
std::vector<std::string> instructions(const Result& result, std::size_t most_lines);

}  // namespace assay
