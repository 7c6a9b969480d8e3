#include "assay/learn/prefix_tree.hpp"

#include <utility>

#include "assay/model/alphabet.hpp"

namespace assay {

std::vector<NodeId> PrefixTree::add(RunView run) {
  std::vector<NodeId> path;
  path.reserve(run.steps.size() + 1);
  path.push_back(count(root, {InputId(), run.initial}));
  for (const Step step : run.steps) {
    const NodeId child = count(path.back(), step);
    if (step.output != disabled_output) path.push_back(child);
  }
  return path;
}

PrefixTree::Row PrefixTree::row_from(NodeId first) const {
  Row row{first, first};
  while (row.last.exists() && nodes_[row.last].step.input == nodes_[first].step.input) {
    row.total += nodes_[row.last].count;
    row.last = nodes_[row.last].next_sibling;
  }
  return row;
}

NodeId PrefixTree::graft(NodeId parent, NodeId child) {
  NodeId& link = link_for(parent, nodes_[child].step);
  if (link.exists() && nodes_[link].step == nodes_[child].step) {
    nodes_[link].count += nodes_[child].count;
  } else {
    nodes_[child].next_sibling = std::exchange(link, child);
  }
  return link;
}

NodeId& PrefixTree::link_for(NodeId parent, Step step) {
  NodeId* link = &nodes_[parent].first_child;
  while (link->exists() && nodes_[*link].step < step) link = &nodes_[*link].next_sibling;
  return *link;
}

NodeId PrefixTree::count(NodeId parent, Step step) {
  const NodeId fresh(nodes_.size());
  nodes_.push_back({.step = step, .count = 1});
  const NodeId child = graft(parent, fresh);
  if (child != fresh) nodes_.pop_back();
  return child;
}

}  // namespace assay
