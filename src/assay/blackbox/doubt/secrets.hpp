#pragma once

#include <vector>

#include "assay/base/random.hpp"
#include "assay/blackbox/doubt/contexts.hpp"

// A secret is a context in which the system does worse than the model says, be it by an output that was
// never seen or by a hidden state. It is open until the runs rule out every size of it that would overturn
// the verdict.

namespace assay {

/// No data rules out a leak of 1e-9, so secrets are taken to be absent or at least this likely to act.
struct Floors {
  double of_output = 0;              ///< Whatever came before. 0 where the verdict needs no such assumption.
  double of_hidden_state = 0;        ///< After certain inputs, in whatever state.
  double of_local_hidden_state = 0;  ///< After certain inputs, in one state only.
};

/// Where a step is risky anyway, a hidden state is taken to multiply the odds by at least this.
inline constexpr double least_odds_factor = 3;

Floors floors_for(const Game& game);

struct OpenSecret {
  Context context;
  double tries = 0;
  double tries_needed = 0;  ///< About how many more would close it.
  double shift = 0;         ///< About how far it could still move the gain.
};

/// Closing a secret takes a likelihood ratio of exp(`evidence`). For `fixed` and `prospects`, see `WhatIf`.
/// On a large game it may stop after a random part of many, but it is empty only if all are closed.
std::vector<OpenSecret> open_secrets(const ContextCounts& counts, const Prospects& prospects,
                                     const Solution* fixed, double evidence, Random& random);

}  // namespace assay
