#pragma once

#include <vector>

#include "assay/model/ids.hpp"

namespace assay {

struct Step {
  InputId input;
  OutputId output;  ///< `disabled_output` if the system refused the input.

  auto operator<=>(const Step&) const = default;
};

/// What a system did from one reset to the next.
struct Run {
  OutputId initial;
  std::vector<Step> steps;
  /// The system died or hung after `steps`. What these have not decided counts against the requirement.
  bool died = false;
  /// If it died: the input that got no reply, or none if that was the reset.
  InputId unanswered;

  /// The requests it took; the reset is one.
  std::size_t cost() const { return steps.size() + (unanswered.exists() ? 2 : 1); }
  bool operator==(const Run&) const = default;
};

}  // namespace assay
