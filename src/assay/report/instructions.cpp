#include "assay/report/instructions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <vector>

#include "assay/report/conditions.hpp"
#include "assay/report/numbers.hpp"
#include "assay/report/strategy_words.hpp"

namespace assay {
namespace {

constexpr std::size_t longest_folded_cycle = 6;
/// Folding takes memory for each step, and a saved strategy may name any time.
constexpr std::uint32_t longest_folded_script = 100'000;

/// Empty unless the strategy is a script. An output may end it early, as the fault does.
std::vector<InputId> script_of(const Strategy& strategy) {
  const MemoryId only = strategy.otherwise;
  if (!only.exists() || strategy.tick > 0) return {};
  const auto stays = [&](MemoryId memory) { return memory == only; };
  const auto stays_or_stops = [&](MemoryId memory) {
    return stays(memory) || (memory.exists() && strategy.memories[memory].rules.empty());
  };
  const auto& [rules, edges, stop] = strategy.memories[only];
  if (!edges.empty() || stop > 0 || !std::ranges::all_of(strategy.start, stays) ||
      !std::ranges::all_of(strategy.recovery, stays_or_stops) || rules.empty() ||
      !rules.back().inputs.empty() || rules.back().from_time > longest_folded_script)
    return {};
  std::vector<InputId> script;
  for (std::uint32_t time = 0; time < rules.back().from_time; ++time) {
    const std::span<const InputId> inputs = strategy.inputs_at(only, time);
    if (inputs.size() != 1) return {};
    script.push_back(inputs.front());
  }
  return script;
}

/// The next `period` inputs, so many times over.
struct Fold {
  std::size_t period = 1;
  std::size_t times = 1;
  std::size_t words = 0;  ///< That it takes to say this and all the rest.
};

/// By place: how the shortest way to say the script from there begins.
std::vector<Fold> folds_of(const std::vector<InputId>& script) {
  std::vector<Fold> folds(script.size() + 1);
  // By period: how many inputs from here on come again that much later.
  std::array<std::size_t, longest_folded_cycle + 1> alike{};
  for (std::size_t at = script.size(); at-- > 0;) {
    folds[at].words = folds[at + 1].words + 2;
    for (std::size_t period = longest_folded_cycle; period > 0; --period) {
      alike[period] =
          at + period < script.size() && script[at] == script[at + period] ? alike[period] + 1 : 0;
      const std::size_t most = alike[period] / period + 1;
      // The last round may belong to what follows.
      for (std::size_t times = std::max<std::size_t>(most - 1, 2); times <= most; ++times) {
        const std::size_t words = folds[at + period * times].words + period + 2;
        if (words <= folds[at].words) folds[at] = {period, times, words};
      }
    }
  }
  return folds;
}

std::string fold_words(std::span<const InputId> cycle, std::size_t times, const Alphabet& alphabet) {
  std::string text;
  for (std::size_t at = 0; at < cycle.size(); ++at) {
    if (at > 0) text += at + 1 == cycle.size() ? " and " : ", ";
    text += listed(Names{alphabet.inputs[cycle[at]]});
  }
  if (times == 1) return text;
  return fmt::format("{}{} {}", text, cycle.size() > 1 ? " in turn" : "",
                     times == 2 ? "twice" : counted(times, "time"));
}

}  // namespace

std::vector<std::string> instructions(const Strategy& strategy, std::span<const std::string> example_run,
                                      std::size_t most_lines) {
  constexpr std::size_t parts_per_line = 4;
  const std::vector<InputId> script = script_of(strategy);
  if (script.empty()) return strategy_words(strategy, example_run, most_lines);
  const std::vector<Fold> folds = folds_of(script);
  std::vector<std::string> parts;
  std::size_t at = 0;
  for (; at < script.size() && parts.size() < parts_per_line * most_lines;
       at += folds[at].period * folds[at].times)
    parts.push_back(
        fold_words(std::span(script).subspan(at, folds[at].period), folds[at].times, strategy.alphabet));
  if (at < script.size())
    parts.push_back(counted(script.size() - at, "more input") + "; a saved strategy has them all");
  return {fmt::format("Send {}.", fmt::join(parts, ", then "))};
}

}  // namespace assay
