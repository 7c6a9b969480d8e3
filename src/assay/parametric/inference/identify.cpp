#include "assay/parametric/inference/identify.hpp"

// The matrices are tiny, and Eigen's vector code does not compile after a precompiled header in GCC 15.
#define EIGEN_DONT_VECTORIZE
#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "assay/parametric/inference/contrast.hpp"

namespace assay {
namespace {

/// A parameter is confounded if not knowing the others makes its interval ten times as wide.
constexpr double worst_variance_inflation = 100;
constexpr double least_correlation = 0.1;
/// Makes a singular matrix invertible, and is far too small to hide that it was.
constexpr double ridge = 1e-8;

/// Scaled to a unit diagonal.
Eigen::MatrixXd information(const ParametricModel& model, const FunctionCounts& counts,
                            std::span<const double> point) {
  const auto size = static_cast<Eigen::Index>(point.size());
  std::vector<double> values(model.functions.size());
  evaluate_functions(model.functions, point, values);
  const std::vector<double> slopes = differentiate(model.functions, values, point.size());
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(size, size);
  for (std::size_t function = 0; function < values.size(); ++function) {
    if (counts.offered[function] == 0 || !(values[function] > 0)) continue;
    const Eigen::Map<const Eigen::VectorXd> slope(&slopes[function * point.size()], size);
    sum += counts.offered[function] / values[function] * slope * slope.transpose();
  }
  const Eigen::VectorXd scale =
      sum.diagonal().unaryExpr([](double own) { return own > 0 ? 1 / std::sqrt(own) : 0; });
  sum = scale.asDiagonal() * sum * scale.asDiagonal();
  sum.diagonal().setConstant(1 + ridge);
  return sum;
}

}  // namespace

Ambiguity find_ambiguity(const ParametricModel& model, const FunctionCounts& counts,
                         std::span<const double> point) {
  const auto size = static_cast<std::uint32_t>(point.size());
  std::vector<bool> is_seen(size);
  const auto read = parameters_read(model.functions);
  for (std::size_t function = 0; function < read.size(); ++function) {
    for (const std::uint32_t parameter : read[function])
      is_seen[parameter] = is_seen[parameter] || counts.offered[function] > 0;
  }
  const Eigen::MatrixXd covariance =
      information(model, counts, point).llt().solve(Eigen::MatrixXd::Identity(size, size));
  Ambiguity ambiguity;
  for (std::uint32_t parameter = 0; parameter < size; ++parameter) {
    if (!is_seen[parameter]) ambiguity.unseen.push_back(parameter);
    if (!(covariance(parameter, parameter) > worst_variance_inflation)) continue;
    const auto is_tied_to = [&](std::uint32_t other) {
      const double spread = std::sqrt(covariance(parameter, parameter) * covariance(other, other));
      return std::abs(covariance(parameter, other)) > least_correlation * spread;
    };
    const auto set = std::ranges::find_if(
        ambiguity.confounded, [&](const auto& others) { return std::ranges::any_of(others, is_tied_to); });
    (set == ambiguity.confounded.end() ? ambiguity.confounded.emplace_back() : *set).push_back(parameter);
  }
  std::erase_if(ambiguity.confounded, [](const auto& set) { return set.size() == 1; });
  return ambiguity;
}

}  // namespace assay
