#include "assay/learn/evidence/resolver.hpp"

#include <utility>

namespace assay::evidence {
namespace {

/// Support counts for less than conflict: a state with no data gathers none, right though it may be.
constexpr double support_weight = 0.5;
/// About what the prior will charge for the target of each edge that a new state needs.
constexpr double cost_per_branch = 3;
/// Trees are dropped, and built again as needed, once they hold this many entries.
constexpr std::size_t most_tree_entries = 4'000'000;

}  // namespace

/// The edge's own state, those that its output leads to, and those that know its commonest next step.
std::vector<Candidate> Resolver::plausible_targets(EdgeId id, NodeId future) {
  const Folding::Edge& edge = folding_[id];
  GraphPrior& prior = folding_.graph_prior();
  std::vector<Candidate> targets;
  if (listed_.size() < folding_.state_count()) listed_.resize(folding_.state_count());
  listed_[Folding::origin] = ++calls_;
  const auto is_unlisted = [&](StateId state) { return std::exchange(listed_[state], calls_) != calls_; };

  NodeId commonest;
  for (const NodeId child : futures_.children(future)) {
    if (!commonest.exists() || futures_[child].count > futures_[commonest].count) commonest = child;
  }
  // Nothing at all is known of what follows a new output at the end of a run.
  const bool is_blank =
      !commonest.exists() && prior.arrivals(edge.step.output).empty() && !prior.has_loops(edge.symbol);
  if (is_blank) return targets;

  if (is_unlisted(edge.from))
    targets.push_back({edge.from, prior.log_target(edge.symbol, edge.from, edge.from)});
  for (const GraphPrior::Arrival& arrival : prior.arrivals(edge.step.output)) {
    if (is_unlisted(arrival.state))
      targets.push_back({arrival.state, prior.log_target(edge.symbol, arrival)});
  }
  if (!commonest.exists()) return targets;
  for (const EdgeId alike : folding_.edges_with(prior.intern(futures_[commonest].step))) {
    const StateId state = folding_[alike].from;
    if (folding_[alike].count == 0 || !is_unlisted(state)) continue;
    targets.push_back({state, prior.log_target(edge.symbol, GraphPrior::Arrival{state})});
  }
  return targets;
}

std::vector<Candidate> Resolver::rank(EdgeId edge, double patience) {
  if (futures_.size() > most_tree_entries) futures_.clear();
  const NodeId future = futures_.root(edge, 1);
  std::vector<Candidate> ranked;
  for (const auto& [state, log_prior] : plausible_targets(edge, future)) {
    if (const std::optional<Fit> fit = compare_(future, state, patience)) {
      ranked.push_back({state, log_prior + fit->conflict + support_weight * fit->support});
    }
  }
  ranked.push_back({{},
                    folding_.graph_prior().log_target(folding_[edge].symbol, GraphPrior::Arrival{}) -
                        cost_per_branch * futures_.children(future).size()});
  std::ranges::stable_sort(ranked, std::greater(), &Candidate::score);
  return ranked;
}

bool Resolver::resolve(double patience, std::uint64_t work_limit) {
  for (EdgeId edge = folding_.next_open(); edge.exists(); edge = folding_.next_open()) {
    folding_.attach(edge, rank(edge, patience).front().state);
    if (folding_.work() > work_limit) return false;
  }
  return true;
}

}  // namespace assay::evidence
