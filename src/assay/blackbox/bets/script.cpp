#include "assay/blackbox/bets/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/base/random.hpp"

namespace assay::blackbox {

void Script::add(std::size_t run, const Judgement& judgement, double share_of_aim) {
  pending -= std::min<std::size_t>(pending, 1);
  ++tries;
  recurrences += share_of_aim;
  steps += static_cast<double>(judgement.inputs.size() + 1);
  is_exact = is_exact && share_of_aim == 1 && (shortest.empty() || judgement.inputs == shortest);
  if (share_of_aim < 1 || (!shortest.empty() && shortest.size() <= judgement.inputs.size())) return;
  example = run;
  shortest = judgement.inputs;
}

double Script::evidence_beyond(double rate) const {
  const auto term = [&](double count, double chance) {
    return count > 0 ? count * std::log(count / (tries * chance)) : 0;
  };
  return std::copysign(term(recurrences, rate) + term(tries - recurrences, 1 - rate),
                       recurrences - rate * tries);
}

std::vector<InputId> continued(std::vector<InputId> inputs, std::size_t length) {
  constexpr std::size_t longest_period = 4;
  std::size_t period = 1;
  std::size_t longest = 0;
  for (std::size_t lag = 1; lag <= longest_period; ++lag) {
    std::size_t alike = 0;
    while (alike + lag < inputs.size() && inputs.rbegin()[alike] == inputs.rbegin()[alike + lag]) ++alike;
    if (alike < 2 * lag || alike <= longest) continue;
    period = lag;
    longest = alike;
  }
  if (inputs.empty()) inputs.emplace_back(0);
  while (inputs.size() < length) inputs.push_back(inputs[inputs.size() - period]);
  return inputs;
}

Strategy strategy_of(std::span<const InputId> inputs, const Alphabet& alphabet,
                     const std::vector<bool>& is_last) {
  Strategy strategy{
      .alphabet = alphabet, .memories = std::vector<Strategy::Memory>(2), .otherwise = MemoryId(0)};
  std::vector<Strategy::Rule>& rules = strategy.memories.front().rules;
  for (std::uint32_t time = 0; time < inputs.size(); ++time) {
    if (time == 0 || inputs[time] != inputs[time - 1]) rules.push_back({time, {inputs[time]}});
  }
  rules.push_back({static_cast<std::uint32_t>(inputs.size())});
  strategy.start.assign(alphabet.outputs.size(), MemoryId(0));
  for (const bool ends : is_last) strategy.recovery.emplace_back(ends ? 1 : 0);
  return strategy;
}

Experiment experiment_of(const Script& script, double stake, const Alphabet& alphabet,
                         const std::vector<bool>& is_last) {
  // The strategy's clock ends the run. Refused steps do not count on it.
  return {.strategy = std::make_shared<Strategy>(strategy_of(script.inputs, alphabet, is_last)),
          .max_steps = static_cast<std::uint32_t>(2 * script.inputs.size() + alphabet.inputs.size()),
          .stakes = {{script.test, stake}}};
}

std::string test_of(const std::string& property, std::span<const InputId> inputs) {
  std::uint64_t hash = 0;
  for (const InputId input : inputs) hash = Random(hash, input)();
  return fmt::format("{} | replay {:x}", property, hash);
}

}  // namespace assay::blackbox
