#include "assay/learn/evidence/comparison.hpp"

namespace assay::evidence {
namespace {

/// The log Bayes factor against a row that vetoes a merge.
constexpr double veto = 4;
/// Each step down to that row adds this, since keeping the two apart takes one more state.
constexpr double veto_per_step = 1.5;
/// A conflict counts this much less for each step down to it: an edge on the way may be to blame.
constexpr double relief = 1;
/// Single runs are followed this far, and paths that several runs took further.
constexpr std::uint32_t shallow = 10;
constexpr std::uint32_t deepest = 40;
constexpr std::uint32_t several_runs = 4;
/// A comparison ends after this many nodes.
constexpr std::size_t most_pairs = 8192;
/// Comparing a row takes about as long as moving this many steps.
constexpr std::uint64_t work_per_row = 3;
/// The tree of an edge that is not being tested may lag behind its runs by this factor.
constexpr double tree_slack = 1.5;

}  // namespace

std::optional<Fit> Comparison::operator()(NodeId future, StateId state, double patience) {
  if (rows_.size() < folding_.row_count()) rows_.resize(folding_.row_count());
  if (edges_.size() < folding_.edges().size()) edges_.resize(folding_.edges().size());
  ++stamp_;
  fit_ = {};
  patience_ = patience;
  pairs_.assign(1, {future, state});
  for (std::size_t at = 0; at < pairs_.size() && at < most_pairs; ++at) {
    const Pair pair = pairs_[at];
    const Indices<NodeId> children = futures_.children(pair.node);
    for (Indices<NodeId> row{children.first, children.first}; row.last < children.last;
         row.first = row.last) {
      const InputId input = futures_[row[0]].step.input;
      while (row.last < children.last && futures_[NodeId(row.last)].step.input == input) ++row.last;
      folding_.add_work(work_per_row);
      if (!(pair.state.exists() ? against_row(pair, row) : against_tree(pair, row))) return std::nullopt;
    }
  }
  return fit_;
}

bool Comparison::against_row(const Pair& pair, Indices<NodeId> outcomes) {
  const std::size_t index = folding_.row_index(pair.state, futures_[outcomes[0]].step.input);
  const Folding::Row& row = folding_.row(index);
  if (row.total == 0) return true;
  RowTally& tally = rows_[index];
  if (tally.stamp != stamp_) {
    tally = {stamp_,
             {.left_total = row.total, .left_kinds = row.kinds, .left_refusals = folding_.refusals(row)},
             {},
             pair.depth};
  }

  for (const NodeId outcome : outcomes)
    tally_outcome(tally, row.find(futures_[outcome].step.output), outcome);
  const double old_factor = tally.log_factor;
  tally.log_factor = tally.overlap.log_factor(folding_.row_prior());
  if (!accept(old_factor, tally.log_factor, tally.depth)) return false;

  for (const NodeId outcome : outcomes) {
    const EdgeId edge = row.find(futures_[outcome].step.output);
    if (!edge.exists() || !is_worth_following(outcome, pair.depth)) continue;
    if (folding_[edge].to.exists()) {
      pairs_.push_back({outcome, folding_[edge].to, {}, pair.depth + 1});
    } else if (folding_[edge].count > 0) {
      pairs_.push_back({outcome, {}, futures_.root(edge, tree_slack), pair.depth + 1});
    }
  }
  return true;
}

void Comparison::tally_outcome(RowTally& tally, EdgeId edge, NodeId outcome) {
  const Futures::Node& node = futures_[outcome];
  Overlap& overlap = tally.overlap;
  overlap.right_total += node.count;
  if (node.step.output == disabled_output) overlap.right_refusals += node.count;
  if (!edge.exists() || folding_[edge].count == 0) {
    if (tally.novel != node.step.output) ++overlap.right_kinds;
    tally.novel = node.step.output;
    return;
  }
  const RowPrior& prior = folding_.row_prior();
  EdgeTally& seen = edges_[edge];
  if (seen.stamp == stamp_) {
    overlap.shared -= prior.pooled(folding_[edge].count, seen.count);
  } else {
    seen = {stamp_, 0};
    ++overlap.right_kinds;
    ++overlap.shared_kinds;
    overlap.shared -= folding_.graph_prior().log_outcome(folding_[edge].symbol);
  }
  seen.count += node.count;
  overlap.shared += prior.pooled(folding_[edge].count, seen.count);
}

bool Comparison::against_tree(const Pair& pair, Indices<NodeId> outcomes) {
  const InputId input = futures_[outcomes[0]].step.input;
  GraphPrior& graph_prior = folding_.graph_prior();
  Overlap overlap{.right_kinds = static_cast<std::uint32_t>(outcomes.size())};
  if (futures_[outcomes[0]].step.output == disabled_output)
    overlap.right_refusals = futures_[outcomes[0]].count;
  for (const NodeId outcome : outcomes) overlap.right_total += futures_[outcome].count;

  std::size_t at = 0;
  for (const NodeId other : futures_.children(pair.other)) {
    const Futures::Node& known = futures_[other];
    if (known.step.input != input) continue;
    overlap.left_total += known.count;
    ++overlap.left_kinds;
    if (known.step.output == disabled_output) overlap.left_refusals = known.count;
    while (at + 1 < outcomes.size() && futures_[outcomes[at]].step < known.step) ++at;
    if (futures_[outcomes[at]].step != known.step) continue;
    ++overlap.shared_kinds;
    overlap.shared += folding_.row_prior().pooled(known.count, futures_[outcomes[at]].count) -
                      graph_prior.log_outcome(graph_prior.intern(known.step));
    if (is_worth_following(outcomes[at], pair.depth))
      pairs_.push_back({outcomes[at], {}, other, pair.depth + 1});
  }
  return accept(0, overlap.log_factor(folding_.row_prior()), pair.depth);
}

bool Comparison::is_worth_following(NodeId node, std::uint32_t depth) const {
  return depth < shallow || (depth < deepest && futures_[node].count >= several_runs);
}

bool Comparison::accept(double old_factor, double log_factor, std::uint32_t depth) {
  fit_.support += std::max(log_factor, 0.0) - std::max(old_factor, 0.0);
  fit_.conflict += std::min(log_factor + relief * depth, 0.0) - std::min(old_factor + relief * depth, 0.0);
  return log_factor > -(veto + veto_per_step * depth + patience_);
}

}  // namespace assay::evidence
