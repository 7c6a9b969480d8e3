#include "assay/learn/evidence/suspicion.hpp"

#include <numeric>
#include <utility>

#include "assay/learn/evidence/futures.hpp"

namespace assay::evidence {
namespace {

/// A difference further on takes more states to explain.
constexpr double cost_per_window = 1;
/// Of many rows, some conflict a little by chance.
constexpr double chance_conflict = 1;

/// An edge that is tested with others gets down to this part of the usual sample.
constexpr std::size_t group_sample_divisor = 4;
/// Visits lie far apart on the tape, so they are fetched this many ahead.
constexpr std::size_t prefetch_distance = 8;

/// About what the prior charges for an edge's target.
constexpr double target_cost = 1.5;
/// The target of a thinner edge is too unsure to speak against a merge.
constexpr std::uint32_t trusted_count = 4;
constexpr std::size_t most_state_pairs = 48;
constexpr double hopeless = -30;

using StatePair = std::pair<StateId, StateId>;

/// Lists the pairs of states that the shared outcomes lead to.
Overlap overlap_of(Folding& folding, const Folding::Row& left, const Folding::Row& right,
                   std::vector<StatePair>& pairs) {
  Overlap overlap{left.total, left.kinds, right.total, right.kinds};
  overlap.left_refusals = folding.refusals(left);
  overlap.right_refusals = folding.refusals(right);
  for (const Folding::Exit& exit : left.exits) {
    const EdgeId match = right.find(exit.output);
    if (!match.exists()) continue;
    const Folding::Edge& one = folding[exit.edge];
    const Folding::Edge& two = folding[match];
    if (one.count == 0 || two.count == 0) continue;
    ++overlap.shared_kinds;
    overlap.shared +=
        folding.row_prior().pooled(one.count, two.count) - folding.graph_prior().log_outcome(one.symbol);
    const StatePair next{one.to, two.to};
    if (one.to != two.to && std::min(one.count, two.count) >= trusted_count &&
        pairs.size() < most_state_pairs && !std::ranges::contains(pairs, next)) {
      pairs.push_back(next);
    }
  }
  return overlap;
}

}  // namespace

double MisfitTest::operator()(std::span<const EdgeId> edges) {
  if (tallies_.size() < folding_.edges().size()) tallies_.resize(folding_.edges().size());
  for (const EdgeId edge : edges) tallies_[edge].kind = Kind::tested;
  for (const EdgeId edge : edges) {
    const std::span<const std::uint32_t> visits = folding_.visits(edge);
    const std::size_t count =
        std::min(visits.size(), most_compared_runs / std::min(edges.size(), group_sample_divisor));
    const double stride = static_cast<double>(visits.size()) / count;
    const auto sampled = [&](std::size_t run) { return visits[static_cast<std::size_t>(run * stride)]; };
    for (std::size_t run = 0; run < count; ++run) {
      if (run + prefetch_distance < count) folding_.prefetch(sampled(run + prefetch_distance));
      follow(sampled(run));
    }
  }
  for (const EdgeId edge : listed_) {
    auto& within = tallies_[edge].within;
    std::partial_sum(within.begin(), within.end(), within.begin());
  }

  const ByWindow conflict = conflicts();
  double misfit = 0;
  for (std::size_t window = 0; window < windows.size(); ++window) {
    misfit = std::max(misfit, conflict[window] - cost_per_window * window);
  }
  for (const EdgeId edge : listed_) tallies_[edge] = {};
  for (const EdgeId edge : edges) tallies_[edge] = {};
  listed_.clear();
  return misfit;
}

/// It stops at the run's end, and at the next tested edge, so that no step counts twice.
void MisfitTest::follow(std::uint32_t position) {
  const std::span<const EdgeId> ahead = folding_.edges_after(position, windows.back());
  Tally* const tallies = tallies_.data();
#pragma GCC unroll 16
  for (std::uint32_t step = 0; step < windows.back(); ++step) {
    if (step == ahead.size()) return;
    Tally& tally = tallies[ahead[step]];
    ++tally.within[step < windows[0] ? 0 : step < windows[1] ? 1 : 2];
    if (tally.kind == Kind::passed) continue;
    if (tally.kind != Kind::last) list(ahead[step]);
    if (tally.kind == Kind::last) return;
  }
}

void MisfitTest::list(EdgeId edge) {
  Kind& kind = tallies_[edge].kind;
  kind = kind == Kind::tested || folding_[edge].from == Folding::origin ? Kind::last : Kind::passed;
  listed_.push_back(edge);
}

MisfitTest::ByWindow MisfitTest::conflicts() const {
  ByWindow conflicts{};
  for (const EdgeId listed : listed_) {
    const Folding::Row& row = folding_.row(folding_[listed].row);
    if (row.kinds == 1 || folding_[listed].from == Folding::origin) continue;
    const auto is_listed = [&](const Folding::Exit& exit) {
      return tallies_[exit.edge].kind >= Kind::passed;
    };
    if (std::ranges::find_if(row.exits, is_listed)->edge != listed) continue;

    // Most rows are met in one window only, and keep their conflict in the wider ones.
    double conflict = 0;
    std::uint32_t met_before = 0;
    for (std::size_t window = 0; window < windows.size(); ++window) {
      std::uint32_t met = 0;
      for (const Folding::Exit& exit : row.exits) met += tallies_[exit.edge].within[window];
      if (std::exchange(met_before, met) != met) conflict = conflict_in(row, window);
      conflicts[window] += conflict;
    }
  }
  return conflicts;
}

double MisfitTest::conflict_in(const Folding::Row& row, std::size_t window) const {
  Overlap overlap;
  for (const Folding::Exit& exit : row.exits) {
    const std::uint32_t after = tallies_[exit.edge].within[window];
    const std::uint32_t others = folding_[exit.edge].count - after;
    overlap.left_total += after;
    overlap.left_kinds += after > 0 ? 1 : 0;
    overlap.right_total += others;
    overlap.right_kinds += others > 0 ? 1 : 0;
    if (exit.output == disabled_output) {
      overlap.left_refusals = after;
      overlap.right_refusals = others;
    }
    if (after == 0 || others == 0) continue;
    ++overlap.shared_kinds;
    overlap.shared += folding_.row_prior().pooled(after, others) -
                      folding_.graph_prior().log_outcome(folding_[exit.edge].symbol);
  }
  return std::max(0.0, -overlap.log_factor(folding_.row_prior()) - chance_conflict);
}

double likeness(Folding& folding, StateId state, StateId other) {
  std::vector<StatePair> pairs{{state, other}};
  double gain = 0;
  for (std::size_t at = 0; at < pairs.size() && gain > hopeless; ++at) {
    const auto [left, right] = pairs[at];
    folding.add_work(folding.input_count());
    for (const InputId input : folding.inputs()) {
      const Overlap overlap = overlap_of(folding, folding.row(left, input), folding.row(right, input), pairs);
      const double log_factor = overlap.log_factor(folding.row_prior());
      // Later states may stay in use, so only their conflicts are certain.
      gain += at == 0 ? log_factor + target_cost * overlap.shared_kinds : std::min(log_factor, 0.0);
    }
  }
  return gain;
}

}  // namespace assay::evidence
