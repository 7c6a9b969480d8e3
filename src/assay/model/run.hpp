#pragma once

#include <span>
#include <vector>

#include "assay/model/ids.hpp"

namespace assay {

struct Step {
  InputId input;
  OutputId output;  ///< `disabled_output` if the system refused the input.

  auto operator<=>(const Step&) const = default;
  /// A pattern that has no input, or no output, allows any.
  bool fits(Step pattern) const {
    return (!pattern.input.exists() || input == pattern.input) &&
           (!pattern.output.exists() || output == pattern.output);
  }
};

/// Out of the measurements of a run with so many steps: those of one output, where the reset's is at 0.
inline std::span<const double> measured_at(std::span<const double> measured, std::size_t steps,
                                           std::size_t position) {
  const std::size_t width = measured.empty() ? 0 : measured.size() / (steps + 1);
  return measured.subspan(position * width, width);
}

/// What a system did from one reset to the next.
struct Run {
  OutputId initial;
  std::vector<Step> steps;
  /// The system died or hung after `steps`. What these have not decided counts against the requirement.
  bool died = false;
  /// If it died: the input that got no reply, or none if that was the reset.
  InputId unanswered;
  /// By output, the reset's first, and then by measure of the alphabet. NaN where a number is lacking.
  std::vector<double> measured;
  /// There was no reset: these steps go on from the run before, whose last output is `initial`.
  bool continues = false;

  std::span<const double> measured_at(std::size_t position) const {
    return assay::measured_at(measured, steps.size(), position);
  }
  /// The requests it took; the reset is one.
  std::size_t cost() const { return steps.size() + (unanswered.exists() ? 1 : 0) + (continues ? 0 : 1); }
  bool operator==(const Run&) const = default;
};

}  // namespace assay
