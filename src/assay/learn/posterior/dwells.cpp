#include "assay/learn/posterior/dwells.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <functional>
#include <ranges>
#include <tuple>

namespace assay {
namespace {

/// The log odds against a dwell, before the data. They grow with its length, so that all add up to little.
constexpr double dwell_cost = 4.5;
constexpr double cost_per_log_loops = 1.5;

/// A number of loops after which a state differs: only then, or from then on.
struct Dwell {
  InputId input;  ///< The loops that count, until another does. With no input, all count.
  std::uint32_t loops = 0;
  bool lasts = false;

  std::uint32_t last_level() const { return lasts || loops == 0 ? loops : loops + 1; }
  std::uint32_t level_after(InputId looped, std::uint32_t level) const {
    return input.exists() && looped != input ? 0 : std::min(level + 1, last_level());
  }
};

void add_counts(RowCounts& sum, const RowCounts& more) {
  for (const auto& [row, counts] : more) {
    sum[row].resize(counts.size());
    std::ranges::transform(sum[row], counts, sum[row].begin(), std::plus());
  }
}

struct Chain {
  Dwell dwell;                       ///< With no loops if the state is not unrolled.
  std::span<const RowCounts> tally;  ///< By the number of loops.
  double log_odds = 0;

  RowCounts counts_from(std::size_t level) const {
    RowCounts sum;
    for (const RowCounts& counts : tally | std::views::drop(level)) add_counts(sum, counts);
    return sum;
  }
  RowCounts counts_at(std::size_t level) const {
    return level == dwell.last_level() ? counts_from(level) : tally[level];
  }
};

/// By state: its likeliest chain, if one has the odds.
std::vector<Chain> find_chains(const Hypothesis& hypothesis, const DwellTally& tally, double least_log_odds) {
  std::vector<Chain> best(hypothesis.state_count, {.log_odds = least_log_odds});
  for (const auto& [key, levels] : tally) {
    const auto [state, input] = key;
    RowCounts later;
    for (auto loops = static_cast<std::uint32_t>(levels.size() - 1); loops > 0; --loops) {
      add_counts(later, levels[loops]);
      for (const bool lasts : {true, false}) {
        const double log_odds = log_difference(hypothesis, lasts ? later : levels[loops]) - dwell_cost -
                                cost_per_log_loops * std::log(loops);
        if (loops <= longest_dwell && log_odds > best[state].log_odds)
          best[state] = {{input, loops, lasts}, levels, log_odds};
      }
    }
  }
  // That is a twin's business.
  for (Chain& chain : best) {
    if (chain.dwell.last_level() == 1) chain = {};
  }
  return best;
}

/// Appends the rows of one level of a chain. Those too thin to stand alone get the counts of all the usual
/// levels. The levels after the first are numbered on from `before`.
void add_level(const Hypothesis& whole, StateId state, const Chain& chain, std::uint32_t level,
               std::size_t before, Hypothesis& to) {
  const RowCounts counted = level == 0 ? chain.counts_from(1) : chain.counts_at(level);
  const RowCounts unusual = chain.dwell.loops > 0 ? chain.counts_at(chain.dwell.loops) : RowCounts();
  for (const InputId input : whole.inputs()) {
    const Hypothesis::Row& row = whole.row(state, input);
    auto edges = whole.edges_of(row) | std::ranges::to<std::vector>();
    const auto divide = [&](const RowCounts& part, bool keeps_part) {
      const auto own = part.find(whole.row_index(state, input));
      if (own == part.end() || !is_divisible(row, own->second)) return false;
      for (const auto [edge, count] : std::views::zip(edges, own->second))
        edge.count = keeps_part ? count : edge.count - count;
      return true;
    };
    if (!divide(counted, level > 0) && level != chain.dwell.loops) divide(unusual, false);
    const std::uint32_t next = chain.dwell.level_after(input, level);
    for (Hypothesis::Edge& edge : edges) {
      if (edge.to == state && next > 0) edge.to = StateId(before + next);
    }
    to.add_row(edges, row.refusals);
  }
  ++to.state_count;
}

}  // namespace

DwellTally tally_dwells(const Hypothesis& hypothesis, const RunStore& runs) {
  // By row, edge, counted input and loops.
  using Key = std::tuple<std::size_t, std::uint32_t, std::uint32_t, std::uint32_t>;
  boost::unordered_flat_map<Key, std::uint64_t> counts;
  StateId state;
  InputId repeated;
  std::uint32_t loops = 0;
  std::uint32_t repeats = 0;
  for (const auto [step, edge] : std::views::zip(runs.tape(), edges_taken(hypothesis, runs))) {
    if (!step.input.exists()) {
      state = hypothesis.find_start(step.output)->to;
      loops = repeats = 0;
    }
    if (edge == Hypothesis::no_edge) continue;
    const std::size_t row = hypothesis.row_index(state, step.input);
    if (loops > 0 && hypothesis.rows[row].edge_indices().size() > 1) {
      ++counts[{row, edge, InputId(), std::min(loops, longest_dwell + 1)}];
      ++counts[{row, edge, repeated, std::min(repeats, longest_dwell + 1)}];
    }
    const bool stays = std::exchange(state, hypothesis.edges[edge].to) == hypothesis.edges[edge].to;
    if (std::exchange(repeated, step.input) != step.input) repeats = 0;
    loops = stays ? loops + 1 : 0;
    repeats = stays ? repeats + 1 : 0;
  }

  DwellTally tally;
  for (const auto& [key, count] : counts) {
    const auto [row, edge, input, level] = key;
    std::vector<RowCounts>& levels = tally[{hypothesis.state_of(row), InputId(input)}];
    levels.resize(std::max<std::size_t>(levels.size(), level + 1));
    levels[level][row].resize(hypothesis.rows[row].edge_indices().size());
    levels[level][row][edge - hypothesis.rows[row].first_edge] = count;
  }
  return tally;
}

Hypothesis with_dwells(const Hypothesis& hypothesis, const DwellTally& tally, double least_log_odds) {
  const std::vector<Chain> chains = find_chains(hypothesis, tally, least_log_odds);
  Hypothesis result{.input_count = hypothesis.input_count, .starts = hypothesis.starts};
  std::vector<std::size_t> before{hypothesis.state_count - 1};
  for (const StateId state : hypothesis.states()) {
    add_level(hypothesis, state, chains[state], 0, before[state], result);
    before.push_back(before[state] + chains[state].dwell.last_level());
  }
  for (const StateId state : hypothesis.states()) {
    for (std::uint32_t level = 1; level <= chains[state].dwell.last_level(); ++level)
      add_level(hypothesis, state, chains[state], level, before[state], result);
  }
  return result;
}

}  // namespace assay
