#include "assay/workload/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "assay/base/error.hpp"
#include "assay/base/files.hpp"
#include "assay/base/names.hpp"
#include "assay/base/text.hpp"
#include "assay/formats/strategies.hpp"

namespace assay {
namespace {

Strategy weighted_inputs(const std::string& text) {
  Strategy strategy{.otherwise = MemoryId(0)};
  Strategy::Rule rule;
  double total = 0;
  for (const std::string& part : comma_separated(text)) {
    const std::size_t sign = part.rfind('=');
    const std::string_view name = trimmed(std::string_view(part).substr(0, sign));
    const auto weight = sign == std::string::npos ? 1 : to_number(trimmed(part.substr(sign + 1)));
    if (name.empty() || !weight || *weight < 0) {
      throw InputError(fmt::format(
          "[[--workload]]: `{}` is no input with a weight of 0 or more, as in get=6,put=1", abridged(part)));
    }
    if (strategy.alphabet.inputs.find(name).exists())
      throw InputError(fmt::format("[[--workload]] names `{}` twice", abridged(name)));
    rule.inputs.push_back(strategy.alphabet.inputs.intern(name));
    rule.weights.push_back(*weight);
    total += *weight;
  }
  if (total == 0 || !std::isfinite(total))
    throw InputError("[[--workload]]: the weights must add up to a finite number above 0");
  strategy.memories.push_back({.rules = {std::move(rule)}});
  return strategy;
}

Strategy::Rule rule_of_counts(std::span<const double> counts) {
  Strategy::Rule rule;
  for (const InputId input : Indices<InputId>{0, counts.size()}) {
    if (counts[input] == 0) continue;
    rule.inputs.push_back(input);
    rule.weights.push_back(counts[input]);
  }
  return rule;
}

}  // namespace

Workload parse_workload(const std::string& text) {
  if (text == "recorded") return {.is_recorded = true, .text = text};
  const bool is_file = lower_case(text).ends_with(".json") ||
                       (text != "uniform" && !text.contains('=') && std::filesystem::is_regular_file(text));
  Strategy strategy;
  if (text != "uniform") strategy = is_file ? parse_strategy(read_text(text)) : weighted_inputs(text);
  const auto changes = [](const Strategy::Memory& memory) { return memory.rules.size() > 1; };
  if (strategy.tick > 0 && std::ranges::any_of(strategy.memories, changes))
    throw InputError(text +
                     " goes by the time that has passed, which a workload cannot: play it with replay");
  return {.strategy = std::make_shared<const Strategy>(std::move(strategy)), .text = text};
}

Strategy bound_workload(const Strategy& strategy, const Symbols<InputId>& inputs) {
  const auto own = [&](InputId input) { return inputs.find(strategy.alphabet.inputs[input]); };
  const Strategy::Rule any = rule_of_counts(std::vector<double>(inputs.size(), 1));
  const auto bind = [&](const Strategy::Rule& rule) {
    Strategy::Rule bound{.from_time = rule.from_time};
    for (std::size_t at = 0; at < rule.inputs.size(); ++at) {
      if (!own(rule.inputs[at]).exists()) {
        throw InputError(fmt::format("the workload names the input `{}`, but the inputs are {}",
                                     abridged(strategy.alphabet.inputs[rule.inputs[at]]),
                                     abridged(joined(inputs.names(), ", "), 200)));
      }
      if (!rule.weights.empty() && rule.weights[at] == 0) continue;
      bound.inputs.push_back(own(rule.inputs[at]));
      if (!rule.weights.empty()) bound.weights.push_back(rule.weights[at]);
    }
    return bound.inputs.empty() ? Strategy::Rule{rule.from_time, any.inputs, any.weights} : bound;
  };

  Strategy bound = strategy;
  bound.alphabet.inputs = inputs;
  const MemoryId lost(bound.memories.size());
  if (!bound.otherwise.exists()) {
    bound.otherwise = lost;
    bound.memories.emplace_back();
  }
  for (Strategy::Memory& memory : bound.memories) {
    memory.stop = 0;
    std::ranges::transform(memory.rules, memory.rules.begin(), bind);
    if (memory.rules.empty() || memory.rules.front().from_time > 0)
      memory.rules.insert(memory.rules.begin(), any);
    for (Strategy::Edge& edge : memory.edges) {
      edge.step.input = own(edge.step.input);
      if (!edge.to.exists()) edge.to = bound.otherwise;
    }
    std::erase_if(memory.edges, [](const Strategy::Edge& edge) { return !edge.step.input.exists(); });
    std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
  }
  return bound;
}

std::vector<double> input_chances(const Strategy& workload, MemoryId memory, std::uint32_t time,
                                  const std::vector<bool>& enabled) {
  const Strategy::Rule& rule = *workload.rule_at(memory, time);
  std::vector<double> chances(enabled.size());
  double total = 0;
  for (std::size_t at = 0; at < rule.inputs.size(); ++at) {
    if (!enabled[rule.inputs[at]]) continue;
    chances[rule.inputs[at]] += rule.weight(at);
    total += rule.weight(at);
  }
  if (total == 0 && rule.weights.empty()) {
    std::ranges::copy(enabled, chances.begin());
    total = static_cast<double>(std::ranges::count(enabled, true));
  }
  for (double& chance : chances) chance = chance == 0 ? 0 : chance / total;
  return chances;
}

void RecordedInputs::add(OutputId initial, std::span<const Step> steps) {
  OutputId before = initial;
  for (const auto [input, output] : steps) {
    if (output == disabled_output) continue;
    counts_.resize(std::max(counts_.size(), std::size_t{before} + 1));
    counts_[before].resize(std::max(counts_[before].size(), std::size_t{input} + 1));
    ++counts_[before][input];
    before = output;
  }
}

Strategy RecordedInputs::strategy(const Alphabet& alphabet) const {
  if (counts_.empty()) throw InputError("the workload `recorded` needs recorded runs that have inputs");
  Strategy strategy{.alphabet = alphabet, .recovery = std::vector<MemoryId>(counts_.size())};
  std::vector<double> overall(alphabet.inputs.size());
  for (const OutputId output : Indices<OutputId>{0, counts_.size()}) {
    if (counts_[output].empty()) continue;
    for (std::size_t input = 0; input < counts_[output].size(); ++input)
      overall[input] += counts_[output][input];
    strategy.recovery[output] = MemoryId(strategy.memories.size());
    strategy.memories.push_back({.rules = {rule_of_counts(counts_[output])}});
  }
  strategy.start = strategy.recovery;
  strategy.otherwise = MemoryId(strategy.memories.size());
  strategy.memories.push_back({.rules = {rule_of_counts(overall)}});
  return strategy;
}

}  // namespace assay
