#include "assay/model/strategy.hpp"

#include <algorithm>

namespace assay {
namespace {

MemoryId by_output(const std::vector<MemoryId>& table, OutputId output, MemoryId otherwise) {
  return output < table.size() && table[output].exists() ? table[output] : otherwise;
}

}  // namespace

MemoryId Strategy::after_reset(OutputId output) const {
  return by_output(start, output, otherwise);
}

MemoryId Strategy::after(MemoryId memory, Step step) const {
  if (step.output == disabled_output) return memory;
  if (memory.exists()) {
    const std::vector<Edge>& edges = memories[memory].edges;
    const auto edge = std::ranges::lower_bound(edges, step, {}, &Edge::step);
    if (edge != edges.end() && edge->step == step) return edge->to;
  }
  return by_output(recovery, step.output, otherwise);
}

const Strategy::Rule* Strategy::rule_at(MemoryId memory, std::uint32_t time) const {
  const std::vector<Rule>& rules = memories[memory].rules;
  const auto next = std::ranges::upper_bound(rules, time, {}, &Rule::from_time);
  return next == rules.begin() ? nullptr : &*std::prev(next);
}

std::span<const InputId> Strategy::inputs_at(MemoryId memory, std::uint32_t time) const {
  const Rule* const rule = rule_at(memory, time);
  return rule == nullptr ? std::span<const InputId>() : rule->inputs;
}

}  // namespace assay
