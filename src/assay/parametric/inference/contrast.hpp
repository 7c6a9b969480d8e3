#pragma once

#include <span>
#include <vector>

#include "assay/language/build.hpp"
#include "assay/stats/sampling/sample.hpp"

namespace assay {

/// By function: its mean and variance over a sample.
struct Moments {
  std::vector<double> mean;
  std::vector<double> variance;
};

Moments moments(const Functions& functions, const Sample& sample);

/// The two hypotheses that experiments must tell apart.
struct Contrast {
  Contrast(const Functions& functions, double p_holds, Sample holds, Sample fails, std::vector<bool> matters);

  /// How much larger a function is where the property holds, as a share of its value; 0 unless it matters.
  double tilt(std::size_t function) const;
  double mean(std::size_t function) const { return (if_holds.mean[function] + if_fails.mean[function]) / 2; }

  double p_holds;
  Sample holds;  ///< The posterior given that the property holds.
  Sample fails;
  Moments if_holds;
  Moments if_fails;
  std::vector<bool> matters;  ///< By function.
};

/// By function: the parameters that it reads, in order.
std::vector<std::vector<std::uint32_t>> parameters_read(const Functions& functions);

/// By function: whether it reads one of the `influential` parameters, or one that shares a row with such a
/// one.
std::vector<bool> functions_that_matter(const ParametricModel& model, std::vector<bool> influential);

}  // namespace assay
