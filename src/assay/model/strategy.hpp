#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "assay/model/alphabet.hpp"
#include "assay/model/run.hpp"

namespace assay {

/// A controller: it follows a system's outputs with a finite memory and a clock, and picks the inputs.
/// The clock counts the steps that the system did not refuse.
struct Strategy {
  /// From this time until the next rule's, pick among `inputs`; with none, end the run.
  struct Rule {
    std::uint32_t from_time = 0;
    std::vector<InputId> inputs;
    /// One for each input, all positive: no other is sent, even if these are all refused. Empty for equal
    /// chances, and any other input once these are refused.
    std::vector<double> weights;

    double weight(std::size_t at) const { return weights.empty() ? 1 : weights[at]; }
  };

  struct Edge {
    Step step;
    MemoryId to;
  };

  struct Memory {
    std::vector<Rule> rules;  ///< In order of time. Without a rule, the run ends.
    std::vector<Edge> edges;  ///< In order of `step`.
    double stop = 0;          ///< The chance of ending the run here. Only exploring strategies have one.
  };

  Alphabet alphabet;
  std::vector<Memory> memories;
  /// By output: the memory after a reset. Missing where the output is not expected.
  std::vector<MemoryId> start;
  /// By output: where to carry on after a step that has no edge. Missing where the strategy is then lost.
  std::vector<MemoryId> recovery;
  /// Where to go after an output that has no entry in these. Nothing if the strategy is then lost.
  MemoryId otherwise;
  /// If positive, the clock counts not steps but how many of these the measurement `time` has added up to.
  double tick = 0;
  /// The property that it pushes to its extreme, if any.
  std::string property;
  /// The rewards that the property adds up, as `--reward` gives them.
  std::vector<std::string> rewards;

  /// The id of nothing means lost. An output that is not in the alphabet may be passed as that too.
  MemoryId after_reset(OutputId output) const;
  MemoryId after(MemoryId memory, Step step) const;
  /// Null before the memory's first rule.
  const Rule* rule_at(MemoryId memory, std::uint32_t time) const;
  std::span<const InputId> inputs_at(MemoryId memory, std::uint32_t time) const;
};

}  // namespace assay
