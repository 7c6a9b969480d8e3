#include "assay/learn/posterior/twins.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "assay/learn/posterior/lottery.hpp"
#include "assay/model/alphabet.hpp"

namespace assay {
namespace {

/// The log odds against a twin, before the data, and then the chance that one of its random rows differs.
constexpr double twin_cost = 4.5;
constexpr double differing_share = 0.5;
/// The prior on either side of a row is a Dirichlet around their joint frequencies, worth so many samples.
constexpr double likeness_samples = 10;
/// A row is divided only if each side gets this many samples.
constexpr double least_side = 10;

/// An edge, or after the edges a start.
using EntranceId = std::size_t;
/// By random row: the counts of its edges right after some entrances.
using Sequels = std::map<std::size_t, std::vector<std::uint64_t>>;

/// Entrances of one state, and what followed them.
struct Twin {
  std::vector<EntranceId> entrances;
  Sequels sequels;
  double log_odds = 0;

  void take_in(EntranceId entrance, const Sequels& more) {
    entrances.push_back(entrance);
    for (const auto& [row, counts] : more) {
      sequels[row].resize(counts.size());
      std::ranges::transform(sequels[row], counts, sequels[row].begin(), std::plus());
    }
  }
};

/// By entrance.
std::vector<Sequels> tally_sequels(const Hypothesis& hypothesis, const RunStore& runs) {
  std::vector<Sequels> sequels(hypothesis.edges.size() + hypothesis.starts.size());
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    const Hypothesis::Edge* edge = hypothesis.find_start(runs[run].initial);
    EntranceId entrance = hypothesis.edges.size() + (edge - hypothesis.starts.data());
    for (const Step step : runs[run].steps) {
      if (step.output == disabled_output) continue;
      const std::size_t row = hypothesis.row_index(edge->to, step.input);
      const std::span edges = hypothesis.edges_of(hypothesis.rows[row]);
      edge = hypothesis.find_edge(edge->to, step);
      // A hypothesis leaves out what follows an absorbing output.
      if (edge == nullptr) break;
      if (edges.size() > 1) {
        std::vector<std::uint64_t>& counts = sequels[entrance][row];
        counts.resize(edges.size());
        ++counts[edge - edges.data()];
      }
      entrance = edge - hypothesis.edges.data();
    }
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

/// By state: its likeliest twin, with no entrances if none has the odds. A twin takes the entrances
/// with one output, or with one input and output.
std::vector<Twin> find_twins(const Hypothesis& hypothesis, const RunStore& runs, double least_log_odds) {
  const std::vector<Sequels> sequels = tally_sequels(hypothesis, runs);
  std::vector<Twin> best(hypothesis.state_count, {.log_odds = least_log_odds});
  std::map<std::pair<StateId, Step>, Twin> groups;
  const auto list = [&](EntranceId entrance, const Hypothesis::Edge& edge, InputId input) {
    groups[{edge.to, {{}, edge.output}}].take_in(entrance, sequels[entrance]);
    if (input.exists()) groups[{edge.to, {input, edge.output}}].take_in(entrance, sequels[entrance]);
  };
  for (std::size_t row = 0; row < hypothesis.rows.size(); ++row) {
    for (const std::size_t edge : hypothesis.rows[row].edge_indices())
      list(edge, hypothesis.edges[edge], hypothesis.input_of(row));
  }
  for (const auto [at, start] : std::views::enumerate(hypothesis.starts))
    list(hypothesis.edges.size() + at, start, InputId());
  for (auto& [key, twin] : groups) {
    twin.log_odds = log_odds_of(hypothesis, twin.sequels);
    if (twin.log_odds > best[key.first].log_odds) best[key.first] = std::move(twin);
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
  for (const StateId state : hypothesis.states()) {
    if (twins[state].entrances.empty()) continue;
    const std::size_t edges = hypothesis.edges.size();
    for (const EntranceId entrance : twins[state].entrances) {
      Hypothesis::Edge& edge =
          entrance < edges ? hypothesis.edges[entrance] : hypothesis.starts[entrance - edges];
      edge.to = StateId(hypothesis.state_count + twinned.size());
    }
    twinned.push_back(state);
  }
  Hypothesis result{.input_count = hypothesis.input_count, .starts = hypothesis.starts};
  for (const StateId state : hypothesis.states())
    add_side(hypothesis, state, twins[state].sequels, false, result);
  for (const StateId state : twinned) add_side(hypothesis, state, twins[state].sequels, true, result);
  return result;
}

}  // namespace assay
