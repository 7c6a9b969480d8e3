#include "assay/learn/design/wants.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace assay {
namespace {

/// What an untried row is taken to have.
constexpr double head_start = 0.5;
/// A doubtful edge adds this many times its doubt to the weight of its row.
constexpr double doubt_weight = 4;
constexpr double untried_weight = 100;
constexpr double share_by_outputs = 0.9;
/// A row with one outcome gains up to this weight if others with that output are random. It fades by a factor
/// of e with so many tries.
constexpr double suspect_weight = 20;
constexpr double suspect_tries = 25;

}  // namespace

double Wants::earned(std::span<const double> frequency, double steps) const {
  double sum = 0;
  for (std::size_t row = 0; row < frequency.size(); ++row)
    sum += steps * frequency[row] * next_sample(row, steps * frequency[row] / 2);
  return sum;
}

Wants wanting_precision(const Hypothesis& hypothesis, std::vector<double> weight) {
  Wants wants{.weight = std::move(weight), .power = 2};
  for (const Hypothesis::Row& row : hypothesis.rows)
    wants.have.push_back(row.total + row.refusals + head_start);
  return wants;
}

Wants wanting_everything(const Hypothesis& hypothesis) {
  Wants wants = wanting_precision(hypothesis, std::vector<double>(hypothesis.rows.size(), 1));
  wants.power = 1;
  for (const auto [row, weight] : std::views::zip(hypothesis.rows, wants.weight)) {
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(row)) weight += doubt_weight * edge.doubt;
  }
  return wants;
}

Wants wanting_untried(const Hypothesis& hypothesis) {
  Wants wants = wanting_everything(hypothesis);
  for (const auto [row, weight] : std::views::zip(hypothesis.rows, wants.weight))
    weight *= row.is_untried() ? untried_weight : 1;
  return wants;
}

Wants wanting_novelty(const Hypothesis& hypothesis, std::size_t output_count) {
  std::vector<double> rows_with(output_count);
  std::vector<double> random_rows_with(output_count);
  for (const Hypothesis::Row& row : hypothesis.rows) {
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(row)) {
      rows_with[edge.output] += 1;
      random_rows_with[edge.output] += row.edge_indices().size() > 1 ? 1 : 0;
    }
  }
  const double outputs = output_count - std::ranges::count(rows_with, 0);
  Wants wants = wanting_everything(hypothesis);
  for (const auto [row, weight] : std::views::zip(hypothesis.rows, wants.weight)) {
    if (row.total == 0) continue;
    double novelty = 0;
    for (const Hypothesis::Edge& edge : hypothesis.edges_of(row))
      novelty += hypothesis.edges.size() / outputs / rows_with[edge.output] * edge.count / row.total;
    if (row.edge_indices().size() == 1) {
      const OutputId output = hypothesis.edges[row.first_edge].output;
      const double suspicion = random_rows_with[output] / rows_with[output];
      novelty *= 1 + suspect_weight * suspicion * std::exp(-(row.total / suspect_tries));
    }
    weight *= std::lerp(1.0, novelty, share_by_outputs);
  }
  return wants;
}

}  // namespace assay
