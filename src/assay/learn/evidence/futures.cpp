#include "assay/learn/evidence/futures.hpp"

namespace assay::evidence {

NodeId Futures::root(EdgeId edge, double slack) {
  if (edge >= trees_.size()) trees_.resize(folding_.edges().size());
  Tree& tree = trees_[edge];
  if (tree.root.exists() && folding_[edge].count <= slack * tree.count) return tree.root;

  const std::span<const std::uint32_t> waiting = folding_.waiting(edge);
  const std::size_t count = std::min(waiting.size(), most_compared_runs);
  tree = {NodeId(nodes_.size()), folding_[edge].count};
  planted_.push_back(edge);
  nodes_.push_back({{}, static_cast<std::uint32_t>(count), static_cast<std::uint32_t>(positions_.size())});
  for (std::size_t run = 0; run < count; ++run)
    positions_.push_back(waiting[run * waiting.size() / count] + 1);
  return tree.root;
}

void Futures::clear() {
  for (const EdgeId edge : planted_) trees_[edge] = {};
  planted_.clear();
  nodes_.clear();
  positions_.clear();
}

void Futures::build_children(NodeId node) {
  const std::span<const Step> tape = folding_.tape();
  std::uint32_t next = nodes_[node].first_position;
  sorted_.clear();
  for (const std::uint32_t position : std::span(positions_).subspan(next, nodes_[node].count)) {
    const Step step = tape[position];
    if (step.input.exists()) sorted_.emplace_back(std::uint64_t{step.input} << 32U | step.output, position);
  }
  std::ranges::sort(sorted_, {}, &std::pair<std::uint64_t, std::uint32_t>::first);

  nodes_[node].first_child = static_cast<std::uint32_t>(nodes_.size());
  for (std::size_t at = 0; at < sorted_.size(); ++at) {
    const auto [key, position] = sorted_[at];
    if (at == 0 || key != sorted_[at - 1].first) nodes_.push_back({tape[position], 0, next});
    ++nodes_.back().count;
    positions_[next++] = position + 1;
  }
  nodes_[node].last_child = static_cast<std::uint32_t>(nodes_.size());
}

}  // namespace assay::evidence
