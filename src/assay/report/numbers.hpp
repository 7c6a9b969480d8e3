#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "assay/campaign/findings.hpp"

// Numbers as a reader wants them.

namespace assay {

/// The checker's default precision supports this many significant digits.
inline constexpr int most_digits = 6;

/// To that many significant digits, or to a whole number if that has more.
std::string rounded(double value, int digits = most_digits);
/// `18,211`
std::string grouped(std::size_t count);
/// `1 run`, `1,604 runs`
std::string counted(std::size_t count, std::string_view noun);
std::string percent(double share);

/// An estimate with the digits that its interval supports, and that tell it from the threshold.
struct Figures {
  Figures(const Estimate& estimate, std::optional<double> threshold);

  std::string value;
  std::string lower;
  std::string upper;
};

/// `95% interval 0.051 to 0.068`; nothing if the bounds agree in every digit shown.
std::string interval_phrase(const Figures& figures, std::optional<double> confidence);

}  // namespace assay
