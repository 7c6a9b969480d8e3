#include "assay/parametric/inference/affine_box.hpp"

#include <algorithm>
#include <cmath>

namespace assay {

AffineBox::AffineBox(const Functions& functions, std::span<const ValueRange> box)
    : dimension_(box.size()),
      ranges_(enclose(functions, box)),
      middles_(functions.size()),
      slopes_(functions.size() * dimension_),
      errors_(functions.size()) {
  for (std::size_t id = 0; id < functions.size(); ++id) {
    const Function& function = functions[id];
    const bool is_sum = function.kind == Function::Kind::sum;
    if (!is_sum && function.kind != Function::Kind::product) {
      middles_[id] = (ranges_[id].lower + ranges_[id].upper) / 2;
      if (!function.is_linear()) errors_[id] = ranges_[id].upper - middles_[id];
      for (const auto& [parameter, coefficient] : function.terms)
        slopes(id)[parameter] = coefficient * (box[parameter].upper - box[parameter].lower) / 2;
      continue;
    }
    const FunctionId left = function.left;
    const FunctionId right = function.right;
    const double by_left = is_sum ? 1 : middles_[right];
    const double by_right = is_sum ? 1 : middles_[left];
    middles_[id] = apply(function.kind, middles_[left], middles_[right]);
    for (std::size_t axis = 0; axis < dimension_; ++axis)
      slopes(id)[axis] = by_left * slopes(left)[axis] + by_right * slopes(right)[axis];
    errors_[id] = std::abs(by_left) * errors_[left] + std::abs(by_right) * errors_[right] +
                  (is_sum ? 0 : radius(left) * radius(right));
  }
}

double AffineBox::radius(std::size_t function) {
  double sum = errors_[function];
  for (const double slope : slopes(function)) sum += std::abs(slope);
  return sum;
}

double AffineBox::greatest(std::span<const double> weights) const {
  double by_ranges = 0;
  double by_slopes = 0;
  std::vector<double> slope(dimension_);
  for (std::size_t id = 0; id < weights.size(); ++id) {
    if (weights[id] == 0) continue;
    by_ranges += weights[id] * (weights[id] > 0 ? ranges_[id].upper : ranges_[id].lower);
    by_slopes += weights[id] * middles_[id] + std::abs(weights[id]) * errors_[id];
    for (std::size_t axis = 0; axis < dimension_; ++axis)
      slope[axis] += weights[id] * slopes_[id * dimension_ + axis];
  }
  for (const double one : slope) by_slopes += std::abs(one);
  // Near a pole, either may be no number.
  return std::fmin(std::fmin(by_ranges, by_slopes), HUGE_VAL);
}

}  // namespace assay
