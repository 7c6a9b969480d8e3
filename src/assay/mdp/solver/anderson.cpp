#include "assay/mdp/solver/anderson.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

constexpr std::size_t remembered_steps = 6;
/// Keeps the mix tame where steps hardly differ.
constexpr double ridge = 1e-10;

}  // namespace

Anderson::Anderson(const std::vector<double>& scale) {
  weight_.reserve(scale.size());
  for (const double size : scale) weight_.push_back(size > least_value ? 1 / size : 0);
}

void Anderson::improve(const std::vector<double>& point, std::vector<double>& result) {
  const std::size_t size = point.size();
  std::vector<double> change(size);
  for (std::size_t at = 0; at < size; ++at) change[at] = (result[at] - point[at]) * weight_[at];
  if (!last_change_.empty()) {
    if (differences_.size() == remembered_steps) differences_.pop_front();
    Difference& difference = differences_.emplace_back(std::vector<float>(size), std::vector<double>(size));
    for (std::size_t at = 0; at < size; ++at) {
      difference.change[at] = static_cast<float>(change[at] - last_change_[at]);
      difference.result[at] = result[at] - last_result_[at];
    }
  }
  last_change_ = std::move(change);
  last_result_ = result;

  const auto dot = [&](const auto& one, const auto& other) {
    double sum = 0;
    for (std::size_t at = 0; at < size; ++at) sum += static_cast<double>(one[at]) * other[at];
    return sum;
  };
  const auto count = static_cast<Eigen::Index>(differences_.size());
  Eigen::MatrixXd gram(count, count);
  Eigen::VectorXd overlap(count);
  for (Eigen::Index row = 0; row < count; ++row) {
    overlap[row] = dot(differences_[row].change, last_change_);
    for (Eigen::Index column = 0; column <= row; ++column) {
      gram(row, column) =
          dot(differences_[row].change, differences_[column].change) * (row == column ? 1 + ridge : 1);
    }
  }
  const Eigen::VectorXd mix = gram.selfadjointView<Eigen::Lower>().ldlt().solve(overlap);
  if (!mix.allFinite()) return;
  for (Eigen::Index row = 0; row < count; ++row) {
    for (std::size_t at = 0; at < size; ++at) result[at] -= mix[row] * differences_[row].result[at];
  }
}

}  // namespace assay
