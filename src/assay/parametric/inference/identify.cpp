#include "assay/parametric/inference/identify.hpp"

// The matrices are tiny, and Eigen's vector code does not compile after a precompiled header in GCC 15.
#define EIGEN_DONT_VECTORIZE
#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "assay/parametric/inference/predictions.hpp"

namespace assay {
namespace {

/// A parameter is confounded if not knowing the others makes its interval ten times as wide.
constexpr double worst_variance_inflation = 100;
constexpr double least_correlation = 0.1;
/// Makes a singular matrix invertible, and is far too small to hide that it was.
constexpr double ridge = 1e-8;

/// The sum of the outer products of the hidden steps' scores, by finite differences.
Eigen::MatrixXd hidden_information(const RowTally& tally, std::span<const double> point) {
  const auto logs_at = [&](std::span<const double> where) {
    std::vector<double> values(tally.model().functions.size());
    evaluate_functions(tally.model().functions, where, values);
    const std::vector<double> logs = log_predictions(tally, values);
    return Eigen::VectorXd(Eigen::Map<const Eigen::VectorXd>(logs.data(), std::ssize(logs)));
  };
  const Eigen::VectorXd here = logs_at(point);
  Eigen::MatrixXd scores(here.size(), point.size());
  for (Eigen::Index axis = 0; axis < scores.cols(); ++axis) {
    std::vector<double> moved(point.begin(), point.end());
    const double step = 1e-6 * (std::abs(point[axis]) + 1e-6);
    moved[axis] += step;
    // What rounding leaves of no change is no information.
    scores.col(axis) = (logs_at(moved) - here).unaryExpr([&](double change) {
      return std::abs(change) > 1e-13 ? change / step : 0;
    });
  }
  return scores.transpose().lazyProduct(scores);
}

Eigen::MatrixXd information(const RowTally& tally, std::span<const double> point) {
  const ParametricModel& model = tally.model();
  const FunctionCounts& counts = tally.by_function();
  const auto size = static_cast<Eigen::Index>(point.size());
  std::vector<double> values(model.functions.size());
  evaluate_functions(model.functions, point, values);
  const std::vector<double> slopes = differentiate(model.functions, values, point.size());
  Eigen::MatrixXd sum = hidden_information(tally, point);
  for (std::size_t function = 0; function < values.size(); ++function) {
    if (counts.offered[function] == 0 || !(values[function] > 0)) continue;
    const Eigen::Map<const Eigen::VectorXd> slope(&slopes[function * point.size()], size);
    sum += counts.offered[function] / values[function] * slope * slope.transpose();
  }
  return sum;
}

}  // namespace

Ambiguity find_ambiguity(const RowTally& tally, std::span<const double> point) {
  const auto size = static_cast<std::uint32_t>(point.size());
  const Eigen::MatrixXd plain = information(tally, point);
  const Eigen::VectorXd scale =
      plain.diagonal().unaryExpr([](double own) { return own > 0 ? 1 / std::sqrt(own) : 0; });
  Eigen::MatrixXd scaled = scale.asDiagonal() * plain * scale.asDiagonal();
  scaled.diagonal().setConstant(1 + ridge);
  const Eigen::MatrixXd covariance = scaled.llt().solve(Eigen::MatrixXd::Identity(size, size));
  Ambiguity ambiguity;
  for (std::uint32_t parameter = 0; parameter < size; ++parameter) {
    if (scale[parameter] == 0) ambiguity.unseen.push_back(parameter);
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
