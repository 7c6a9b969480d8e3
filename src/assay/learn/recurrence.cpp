#include "assay/learn/recurrence.hpp"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cmath>
#include <ranges>

namespace assay {
namespace {

/// In nats. Luck gives an edge so much about one time in a thousand.
constexpr double refuting_evidence = 5;
/// A smaller excess, which a busy edge shows easily, is left to the allowance for merged states.
constexpr double refuting_ratio = 4;
/// Steps that repeat an input count as one.
constexpr std::size_t context_steps = 3;

struct Recurrence {
  double seen = 0;
  double expected = 0;

  /// By Poisson's log-likelihood ratio, which is a little below the binomial's.
  bool refutes() const {
    return seen > refuting_ratio * expected &&
           seen * std::log(seen / expected) - (seen - expected) > refuting_evidence;
  }
};

}  // namespace

std::vector<std::size_t> unexplained_edges(const Hypothesis& hypothesis, const RunStore& runs) {
  std::vector<std::uint32_t> row_of(hypothesis.edges.size());
  std::vector<double> chance(hypothesis.edges.size());
  std::vector<bool> has_rare_edge(hypothesis.rows.size());
  const auto is_rare = [&](std::size_t edge) { return refuting_ratio * chance[edge] < 1; };
  for (std::uint32_t row = 0; row < hypothesis.rows.size(); ++row) {
    for (const std::size_t edge : hypothesis.rows[row].edge_indices()) {
      row_of[edge] = row;
      chance[edge] = static_cast<double>(hypothesis.edges[edge].count) / hypothesis.rows[row].total;
      if (is_rare(edge)) has_rare_edge[row] = true;
    }
  }

  // By a row and the steps before it: the rare edges that it took then.
  using Context = std::array<std::uint64_t, context_steps>;
  boost::unordered_flat_map<std::pair<std::uint32_t, Context>, std::vector<std::uint32_t>> awaited;
  std::vector<Recurrence> recurrences(hypothesis.edges.size());
  Context context{};
  Step last;
  for (const auto [step, taken] : std::views::zip(runs.tape(), edges_taken(hypothesis, runs))) {
    if (!step.input.exists()) {
      context = {};
    } else if (step.input != last.input) {
      std::shift_left(context.begin(), context.end(), 1);
      context.back() = std::uint64_t{last.input} << 32U | last.output;
    }
    last = step;
    if (taken == Hypothesis::no_edge || !has_rare_edge[row_of[taken]]) continue;
    const std::pair key(row_of[taken], context);
    if (const auto found = awaited.find(key); found != awaited.end()) {
      for (const std::uint32_t edge : found->second) recurrences[edge].expected += chance[edge];
      if (std::ranges::contains(found->second, taken)) {
        recurrences[taken].seen += 1;
        continue;
      }
    }
    if (is_rare(taken)) awaited[key].push_back(taken);
  }

  std::vector<std::size_t> edges;
  for (std::size_t edge = 0; edge < recurrences.size(); ++edge) {
    if (recurrences[edge].refutes()) edges.push_back(edge);
  }
  return edges;
}

}  // namespace assay
