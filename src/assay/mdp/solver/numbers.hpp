#pragma once

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/cpp_int.hpp>

#include "assay/mdp/solver/elimination.hpp"

// Numbers for where the machine's own are too coarse. This header is heavy.

namespace assay {

/// For when a run takes more steps than a machine number can tell apart. It does not underflow.
using WideFloat =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<150>, boost::multiprecision::et_off>;
/// How much slower that is.
inline constexpr std::size_t wide_cost = 16;

using Rational = boost::multiprecision::cpp_rational;

/// Reducing a fraction takes time with the square of its length.
template <>
inline std::size_t operation_cost(const Rational& number) {
  const std::size_t words = denominator(number).backend().size();
  return 1 + words * words / 16;
}

}  // namespace assay
