#include "assay/learn/posterior/twins.hpp"

#include <map>
#include <ranges>

#include "assay/learn/posterior/row_difference.hpp"
#include "assay/learn/sequels.hpp"

namespace assay {
namespace {

/// The log odds against a twin, before the data.
constexpr double twin_cost = 4.5;

/// The edges into a state that have one output.
struct Entrances {
  Step step;  ///< With no input, any will do.
  bool only_loop = false;

  auto operator<=>(const Entrances&) const = default;
  bool contains(Step other, bool loops) const {
    return step.output.exists() && other.fits(step) && (loops || !only_loop);
  }
};

struct Twin {
  Entrances entrances;  ///< With no output if there is no twin.
  RowCounts sequels;
  double log_odds = 0;
};

using Tally = std::map<std::pair<StateId, Entrances>, RowCounts>;

Tally tally_sequels(const Hypothesis& hypothesis, const RunStore& runs) {
  Tally sequels;
  for (const auto& [key, count] : count_sequels(hypothesis, runs)) {
    const Hypothesis::Row& row = hypothesis.rows[key.row];
    if (key.edge == Sequel::refusal || row.edge_indices().size() < 2) continue;
    const auto add = [&](InputId input, bool only_loop) {
      std::vector<std::uint64_t>& counts =
          sequels[{hypothesis.state_of(key.row), {{input, key.before.output}, only_loop}}][key.row];
      counts.resize(row.edge_indices().size());
      counts[key.edge - row.first_edge] += count;
    };
    add(InputId(), false);
    if (key.before.input.exists()) add(key.before.input, false);
    if (key.looped) add(key.before.input, true);
  }
  return sequels;
}

/// By state: its likeliest twin, if one has the odds.
std::vector<Twin> find_twins(const Hypothesis& hypothesis, const RunStore& runs, double least_log_odds) {
  std::vector<Twin> best(hypothesis.state_count, {.log_odds = least_log_odds});
  for (auto& [key, sequels] : tally_sequels(hypothesis, runs)) {
    const auto& [state, entrances] = key;
    const double log_odds = log_difference(hypothesis, sequels) - twin_cost;
    if (log_odds > best[state].log_odds) best[state] = {entrances, std::move(sequels), log_odds};
  }
  return best;
}

/// Appends the rows of `state`, with the counts of its twin or with those that this leaves.
void add_side(const Hypothesis& whole, StateId state, const RowCounts& sequels, bool is_twin,
              Hypothesis& to) {
  for (const InputId input : whole.inputs()) {
    const Hypothesis::Row& row = whole.row(state, input);
    auto edges = whole.edges_of(row) | std::ranges::to<std::vector>();
    const auto own = sequels.find(whole.row_index(state, input));
    if (own != sequels.end() && is_divisible(row, own->second)) {
      for (const auto [edge, count] : std::views::zip(edges, own->second))
        edge.count = is_twin ? count : edge.count - count;
    }
    to.add_row(edges, row.refusals);
  }
  ++to.state_count;
}

}  // namespace

Hypothesis with_twins(Hypothesis hypothesis, const RunStore& runs, double least_log_odds) {
  const std::vector<Twin> twins = find_twins(hypothesis, runs, least_log_odds);
  std::vector<StateId> twinned;
  std::vector<StateId> twin_of(hypothesis.state_count);
  for (const StateId state : hypothesis.states()) {
    if (!twins[state].entrances.step.output.exists()) continue;
    twin_of[state] = StateId(hypothesis.state_count + twinned.size());
    twinned.push_back(state);
  }
  const auto redirect = [&](Hypothesis::Edge& edge, StateId from, InputId input) {
    if (twins[edge.to].entrances.contains({input, edge.output}, edge.to == from)) edge.to = twin_of[edge.to];
  };
  for (Hypothesis::Edge& start : hypothesis.starts) redirect(start, StateId(), InputId());
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    for (const std::size_t edge : hypothesis.rows[row].edge_indices())
      redirect(hypothesis.edges[edge], hypothesis.state_of(row), hypothesis.input_of(row));
  }
  Hypothesis result{.input_count = hypothesis.input_count, .starts = hypothesis.starts};
  for (const StateId state : hypothesis.states())
    add_side(hypothesis, state, twins[state].sequels, false, result);
  for (const StateId state : twinned) add_side(hypothesis, state, twins[state].sequels, true, result);
  return result;
}

}  // namespace assay
