#pragma once

#include <memory>
#include <optional>
#include <span>

#include "assay/check/batch/point_checker.hpp"
#include "assay/check/regions/lifting.hpp"
#include "assay/check/regions/space.hpp"

namespace assay {

class Relaxation;

enum class BoxStatus : std::uint8_t { unknown, holds, fails, invalid };

/// Judges a threshold property on whole boxes of parameter values. Threads may share one.
class BoxChecker {
 public:
  /// Throws `InputError` unless the property is one P, R, S or T operator with a threshold.
  BoxChecker(const ParameterSpace& space, const Property& property);

  /// `holds` and `fails` speak of the box's valid points; `invalid` means that they have no volume.
  BoxStatus judge(const ParameterBox& box, Lifting& lifting) const;

  /// By parameter: how much of the doubt about the box is due to its range, in no particular unit.
  void blame(const ParameterBox& box, Lifting& lifting, std::span<float> shares) const;

  /// A bound on the property's value where the model's functions lie in `ranges`.
  double bound(std::span<const ValueRange> ranges, Direction extreme, Lifting& lifting) const;
  const ParameterSpace& space() const { return space_; }
  const PointChecker& points() const { return points_; }

 private:
  double doubt(const ParameterBox& box, Lifting& lifting) const;
  Reduced equations_with_rewards(std::span<const ValueRange> ranges, Direction extreme) const;

  const ParameterSpace& space_;
  PointChecker points_;
  Threshold threshold_;
  bool is_complemented_ = false;
  std::optional<Reduced> equations_;              ///< None if the rewards have parameters.
  std::shared_ptr<const Relaxation> relaxation_;  ///< For the long run, and what takes time.
};

}  // namespace assay
