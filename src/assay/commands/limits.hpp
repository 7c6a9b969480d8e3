#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "assay/model/costs.hpp"

namespace assay {

/// These read `--cost` and `--time`, and throw `InputError`. An empty text gives the default.
Costs parse_costs(const std::string& text);
std::optional<std::chrono::duration<double>> parse_time(const std::string& text);

/// Requests `stop` once `time` has passed, unless the thread is destroyed first.
std::jthread stop_after(std::optional<std::chrono::duration<double>> time, std::stop_source stop);

}  // namespace assay
