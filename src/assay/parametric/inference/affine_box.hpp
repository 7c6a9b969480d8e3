#pragma once

#include <span>
#include <vector>

#include "assay/language/functions.hpp"

namespace assay {

/// A model's functions on a box, each as a linear function of the parameters plus a bounded error (affine
/// arithmetic; Comba and Stolfi, 1993). Unlike intervals, it lets the terms of a sum cancel.
class AffineBox {
 public:
  AffineBox(const Functions& functions, std::span<const ValueRange> box);

  std::span<const ValueRange> ranges() const { return ranges_; }
  /// By function: the middle of its linear part.
  std::span<const double> middles() const { return middles_; }
  /// At least the greatest sum of each function times its weight.
  double greatest(std::span<const double> weights) const;

 private:
  std::span<double> slopes(std::size_t function) { return {&slopes_[function * dimension_], dimension_}; }
  double radius(std::size_t function);

  std::size_t dimension_;
  std::vector<ValueRange> ranges_;
  std::vector<double> middles_;
  std::vector<double> slopes_;  ///< By function, then parameter: the change over half of the box.
  std::vector<double> errors_;
};

}  // namespace assay
