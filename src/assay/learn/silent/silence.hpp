#pragma once

#include <optional>
#include <span>
#include <vector>

#include "assay/learn/hypothesis.hpp"

namespace assay {

/// What a strategy's silent steps are like.
enum class Silent {
  few,
  forking,  ///< Their outputs tell which way they went, as with a win or a loss.
  hidden,   ///< They may hide a coin, and then no graph is right.
};

/// The steps of a hypothesis that move between states which look alike under every input. Where such a step
/// leads shows only later and only in the odds, so the graph is a rough guess there.
struct Silence {
  std::vector<InputId> inputs;  ///< That take one, the busiest first.
  std::vector<bool> outputs;    ///< By output: whether one shows it.
  /// By row: the chance of one, and the same where the row does not fork.
  std::vector<double> chances;
  std::vector<double> hidden_chances;
  /// By row: 0 if it is a certain loop, else 1. Silent steps matter no less for a long wait after them.
  std::vector<double> moves;

  /// For a strategy with these `visits` to rows in a run.
  Silent steps_of(std::span<const double> visits) const;
};

/// Nothing unless runs commonly take several, and there is a choice of inputs.
std::optional<Silence> find_silence(const Hypothesis& hypothesis, std::size_t output_count);

}  // namespace assay
