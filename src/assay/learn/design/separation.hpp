#pragma once

#include <vector>

#include "assay/learn/hypothesis.hpp"

namespace assay {

/// How well the best inputs tell a state from its *rivals*: the other states that its output usually leads
/// to. It is a squared Hellinger distance, from 0 to 1, and later steps count a little less.
struct Separation {
  std::vector<double> by_state;
  std::vector<double> by_row;  ///< With that input first.
};

/// It goes by the mean over the rivals at each step, so its time grows with the edges, not with the pairs of
/// states.
Separation separation_of(const Hypothesis& hypothesis);

}  // namespace assay
