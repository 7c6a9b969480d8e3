#pragma once

namespace assay {

/// What requests cost, where a step that the system takes costs 1.
struct Costs {
  double reset = 1;
  double refused = 1;
};

}  // namespace assay
