#include "assay/report/used_rules.hpp"

#include <algorithm>
#include <set>

namespace assay {
namespace {

/// Past this many pairs of a memory and a time, the rules stay as they are.
constexpr std::size_t most_visits = 200'000;

std::set<MemoryId> memories_after(const Strategy& strategy, const std::set<MemoryId>& memories,
                                  std::uint32_t time) {
  std::set<MemoryId> next;
  for (const MemoryId memory : memories) {
    const auto inputs = strategy.inputs_at(memory, time);
    const std::vector<Strategy::Edge>& edges = strategy.memories[memory].edges;
    // A script has no edges: it goes on whatever the reply.
    if (edges.empty() && !inputs.empty() && strategy.otherwise.exists()) next.insert(strategy.otherwise);
    for (const auto& [step, to] : edges) {
      if (to.exists() && std::ranges::contains(inputs, step.input)) next.insert(to);
    }
  }
  return next;
}

}  // namespace

std::uint32_t last_change(const Strategy& strategy) {
  std::uint32_t time = 0;
  for (const Strategy::Memory& memory : strategy.memories) {
    if (!memory.rules.empty()) time = std::max(time, memory.rules.back().from_time);
  }
  return time;
}

Strategy with_used_rules(Strategy strategy) {
  // In continuous time, a step can end at any moment.
  if (strategy.tick > 0) return strategy;
  std::vector<std::vector<Strategy::Rule>> used(strategy.memories.size());
  const auto use = [&](MemoryId memory, std::uint32_t time) {
    const auto inputs = strategy.inputs_at(memory, time);
    std::vector<Strategy::Rule>& rules = used[memory];
    if (!rules.empty() && std::ranges::equal(rules.back().inputs, inputs)) return;
    rules.push_back({rules.empty() ? 0 : time, {inputs.begin(), inputs.end()}});
  };
  std::set<MemoryId> memories(strategy.start.begin(), strategy.start.end());
  memories.erase(MemoryId());
  const std::uint32_t end = last_change(strategy);
  std::size_t visits = 0;
  for (std::uint32_t time = 0; time < end && !memories.empty(); ++time) {
    visits += memories.size();
    if (visits > most_visits) return strategy;
    for (const MemoryId memory : memories) use(memory, time);
    memories = memories_after(strategy, memories, time);
  }
  // From then on the time makes no difference.
  for (std::set<MemoryId> latest = memories; !latest.empty();) {
    latest = memories_after(strategy, latest, end);
    std::erase_if(latest, [&](MemoryId memory) { return !memories.insert(memory).second; });
  }
  for (const MemoryId memory : Indices<MemoryId>{0, used.size()}) {
    if (memories.contains(memory) || strategy.inputs_at(memory, end).empty()) use(memory, end);
    strategy.memories[memory].rules = std::move(used[memory]);
  }
  return strategy;
}

}  // namespace assay
