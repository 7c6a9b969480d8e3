#pragma once

#include <span>
#include <vector>

#include "assay/learn/hypothesis.hpp"

namespace assay {

/// A strategy that needs no graph: some fixed inputs, and after them one that depends on the last output
/// alone.
struct Routine {
  std::vector<InputId> opening;
  std::vector<InputId> after_output;

  bool operator==(const Routine&) const = default;
};

/// It sends these inputs, and then the last one for ever.
Routine routine_of(std::vector<InputId> inputs, std::size_t output_count);

/// By output: the input that a strategy with these `visits` to rows most often sends next. Nothing after an
/// output that it never meets.
std::vector<InputId> usual_inputs(const Hypothesis& hypothesis, std::span<const double> visits,
                                  std::size_t output_count);

/// The sequences of inputs that runs kept to most often for as long as they lasted, the commonest first.
std::vector<std::vector<InputId>> common_sequences(const RunStore& runs, std::size_t count,
                                                   std::size_t longest);

/// Pairs each state with the place in the routine, and refuses the inputs that are not due. Where the one
/// that is was never answered, the choice is free.
Hypothesis keeping_to(const Routine& routine, const Hypothesis& hypothesis);

}  // namespace assay
