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

/// By random row: the counts of its edges right after some output.
using Sequels = std::map<std::size_t, std::vector<std::uint64_t>>;
/// A state, and an output that leads there.
using Entrance = std::pair<StateId, OutputId>;

std::map<Entrance, Sequels> tally_sequels(const Hypothesis& hypothesis, const RunStore& runs) {
  std::map<Entrance, Sequels> sequels;
  for (std::size_t run = 0; run < runs.run_count(); ++run) {
    const Hypothesis::Edge* last = hypothesis.find_start(runs[run].initial);
    for (const Step step : runs[run].steps) {
      if (step.output == disabled_output) continue;
      const std::size_t row = hypothesis.row_index(last->to, step.input);
      const std::span edges = hypothesis.edges_of(hypothesis.rows[row]);
      const Hypothesis::Edge* edge = hypothesis.find_edge(last->to, step);
      // A merger may leave out what follows an absorbing output.
      if (edge == nullptr) break;
      if (edges.size() > 1) {
        std::vector<std::uint64_t>& counts = sequels[{last->to, last->output}][row];
        counts.resize(edges.size());
        ++counts[edge - edges.data()];
      }
      last = edge;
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

double log_odds_of_twin(const Hypothesis& hypothesis, const Sequels& sequels) {
  double odds = -twin_cost;
  for (const auto& [row, own] : sequels) {
    if (!is_divisible(hypothesis.rows[row], own)) continue;
    const double difference = log_difference(hypothesis, hypothesis.rows[row], own);
    const double larger = std::max(difference, 0.0);
    odds += larger + std::log(std::lerp(std::exp(-larger), std::exp(difference - larger), differing_share));
  }
  return odds;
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

Hypothesis with_twins(const Hypothesis& hypothesis, const RunStore& runs) {
  struct Twin {
    double log_odds = 0;
    OutputId output;
    Sequels sequels;
    StateId number;
  };
  std::vector<Twin> twins(hypothesis.state_count);
  for (auto& [entrance, sequels] : tally_sequels(hypothesis, runs)) {
    const double odds = log_odds_of_twin(hypothesis, sequels);
    if (odds > twins[entrance.first].log_odds)
      twins[entrance.first] = {odds, entrance.second, std::move(sequels)};
  }

  Hypothesis result{.input_count = hypothesis.input_count, .starts = hypothesis.starts};
  for (const StateId state : hypothesis.states())
    add_side(hypothesis, state, twins[state].sequels, false, result);
  for (const StateId state : hypothesis.states()) {
    if (twins[state].sequels.empty()) continue;
    twins[state].number = StateId(result.state_count);
    add_side(hypothesis, state, twins[state].sequels, true, result);
  }
  for (auto* edges : {&result.starts, &result.edges}) {
    for (Hypothesis::Edge& edge : *edges) {
      if (edge.output == twins[edge.to].output) edge.to = twins[edge.to].number;
    }
  }
  return result;
}

}  // namespace assay
