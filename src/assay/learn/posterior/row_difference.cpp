#include "assay/learn/posterior/row_difference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "assay/learn/posterior/lottery.hpp"

namespace assay {
namespace {

/// The prior chance that a row differs.
constexpr double differing_share = 0.5;
/// The prior on either side of a row is a Dirichlet around their joint frequencies, worth so many samples.
constexpr double likeness_samples = 10;
constexpr double least_side = 10;

double log_difference_in(const Hypothesis& hypothesis, const Hypothesis::Row& row,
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

}  // namespace

bool is_divisible(const Hypothesis::Row& row, std::span<const std::uint64_t> own) {
  const std::uint64_t total = std::reduce(own.begin(), own.end());
  return std::min(total, row.total - total) >= least_side;
}

double log_difference(const Hypothesis& hypothesis, const RowCounts& visits) {
  double sum = 0;
  for (const auto& [row, own] : visits) {
    if (!is_divisible(hypothesis.rows[row], own)) continue;
    const double difference = log_difference_in(hypothesis, hypothesis.rows[row], own);
    const double larger = std::max(difference, 0.0);
    sum += larger + std::log(std::lerp(std::exp(-larger), std::exp(difference - larger), differing_share));
  }
  return sum;
}

}  // namespace assay
