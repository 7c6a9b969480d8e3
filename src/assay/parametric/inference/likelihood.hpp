#pragma once

#include <span>
#include <vector>

#include "assay/parametric/inference/affine_box.hpp"
#include "assay/parametric/inference/filter.hpp"

namespace assay {

/// By transition: its rate if it has one, or else its probability.
inline const std::vector<FunctionId>& intensities(const ParametricModel& model) {
  return model.rate.empty() ? model.probability : model.rate;
}

inline bool has_rates(const ParametricModel& model, StateId state) {
  return model.model.is_timed() && model.model.exit_rate[state] > 0;
}

/// The likelihood of the runs up to some moment, less its constant factors. `values` are those of the model's
/// functions.
struct Likelihood {
  /// By function: how often a transition with this intensity was seen. 0 for constants.
  std::vector<double> taken;
  /// By function, or empty without rates: for how long one with this rate could have been.
  std::vector<double> exposure;
  /// The steps whose transitions were not seen: the first `hidden_size` of these. They must outlive it.
  const Stretches* hidden = nullptr;
  std::size_t hidden_size = 0;

  bool operator==(const Likelihood&) const = default;

  /// Before any run.
  static Likelihood none(const Functions& functions) { return {std::vector<double>(functions.size())}; }

  double log_at(std::span<const double> values) const;
  /// At least the greatest logarithm on a box.
  double greatest_log_on(const AffineBox& box) const;
};

}  // namespace assay
