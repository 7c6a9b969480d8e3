#pragma once

#include <functional>
#include <span>
#include <vector>

#include "assay/check/regions/box_checker.hpp"
#include "assay/parametric/inference/affine_box.hpp"

namespace assay {

/// The nats of evidence that points have to spare: a point is ruled out unless this is negative.
struct PointEvidence {
  /// Given the values of the model's functions there.
  std::function<double(std::span<const double>)> at = [](std::span<const double>) { return -1.0; };
  /// At most the least on a box.
  std::function<double(const AffineBox&)> least_on = [](const AffineBox&) { return -1.0; };
};

struct BoxFinding {
  bool is_proved = false;         ///< That there is no exception where all probabilities are positive.
  std::vector<double> exception;  ///< With neither, the work reached its limit.
};

/// Looks for a point at which the property is `truth` and which the evidence does not rule out, by branch
/// and bound. It follows the bounds on the value, so it finds an island that no slope leads to.
BoxFinding search_boxes(const BoxChecker& checker, bool truth, const PointEvidence& evidence);

}  // namespace assay
