#include "assay/learn/posterior/twins.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "assay/learn/posterior/lottery.hpp"
#include "assay/learn/sequels.hpp"

namespace assay {
namespace {

/// The log odds against a twin, before the data, and then the chance that one of its random rows differs.
constexpr double twin_cost = 4.5;
constexpr double differing_share = 0.5;
/// The prior on either side of a row is a Dirichlet around their joint frequencies, worth so many samples.
constexpr double likeness_samples = 10;
/// A row is divided only if each side gets this many samples.
constexpr double least_side = 10;

/// By random row: the counts of its edges right after some entrances.
using Sequels = std::map<std::size_t, std::vector<std::uint64_t>>;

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
  Sequels sequels;
  double log_odds = 0;
};

using Tally = std::map<std::pair<StateId, Entrances>, Sequels>;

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

bool is_divisible(const Hypothesis::Row& row, std::span<const std::uint64_t> own) {
  const std::uint64_t total = std::reduce(own.begin(), own.end());
  return std::min(total, row.total - total) >= least_side;
}

/// The log Bayes factor for `own`, which are among a row's counts, having other probabilities than the rest.
double log_difference(const Hypothesis& hypothesis, const Hypothesis::Row& row,
                      std::span<const std::uint64_t> own) {
  const auto log_split = [](double prior, double all, double part) {
    return pooling::log_rise(prior, part) + pooling::log_rise(prior, all - part) -
           pooling::log_rise(prior, all);
  };
  double difference = -log_split(likeness_samples, row.total, std::reduce(own.begin(), own.end()));
  for (const auto [edge, count] : std::views::zip(hypothesis.edges_of(row), own))
    difference += log_split(likeness_samples * edge.count / row.total, edge.count, count);
  return difference;
}

double log_odds_of(const Hypothesis& hypothesis, const Sequels& sequels) {
  double odds = -twin_cost;
  for (const auto& [row, own] : sequels) {
    if (!is_divisible(hypothesis.rows[row], own)) continue;
    const double difference = log_difference(hypothesis, hypothesis.rows[row], own);
    const double larger = std::max(difference, 0.0);
    odds += larger + std::log(std::lerp(std::exp(-larger), std::exp(difference - larger), differing_share));
  }
  return odds;
}

/// By state: its likeliest twin, if one has the odds.
std::vector<Twin> find_twins(const Hypothesis& hypothesis, const RunStore& runs, double least_log_odds) {
  std::vector<Twin> best(hypothesis.state_count, {.log_odds = least_log_odds});
  for (auto& [key, sequels] : tally_sequels(hypothesis, runs)) {
    const auto& [state, entrances] = key;
    const double log_odds = log_odds_of(hypothesis, sequels);
    if (log_odds > best[state].log_odds) best[state] = {entrances, std::move(sequels), log_odds};
  }
  return best;
}

/// Appends the rows of `state`, with the counts of its twin or with those that this leaves.
void add_side(const Hypothesis& whole, StateId state, const Sequels& sequels, bool is_twin, Hypothesis& to) {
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
