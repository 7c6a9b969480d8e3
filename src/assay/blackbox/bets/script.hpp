#pragma once

#include <span>
#include <string>
#include <vector>

#include "assay/blackbox/bets/judge.hpp"
#include "assay/model/experiment.hpp"

namespace assay::blackbox {

/// Inputs that are sent whatever the replies, to bring about a bad run again, and how often they did.
struct Script {
  std::vector<InputId> inputs;
  /// Names its runs among the stakes.
  std::string test;
  /// The gain of the run that it stems from, and the threshold as a share of that.
  double aim = 0;
  double threshold = 0;

  double tries = 0;
  double recurrences = 0;  ///< A run that gains part of the aim counts in part.
  double steps = 0;
  /// The shortest run that reached the aim, and its inputs.
  std::size_t example = 0;
  std::vector<InputId> shortest;
  /// Whether every try reached it, after just those inputs.
  bool is_exact = true;
  std::size_t pending = 0;

  void add(std::size_t run, const Judgement& judgement, double share_of_aim);
  /// Leaning towards recurring, as the run that it stems from did.
  double hoped_rate() const { return (recurrences + (3 + threshold) / 4) / (tries + 1); }
  /// The log-likelihood ratio against its recurring at `rate`: negative if it recurred less often.
  double evidence_beyond(double rate) const;
};

/// `inputs`, and then more of the cycle that they end in, or of their last, up to `length`.
std::vector<InputId> continued(std::vector<InputId> inputs, std::size_t length);

/// It ends the run early at the outputs that `is_last` marks.
Strategy strategy_of(std::span<const InputId> inputs, const Alphabet& alphabet,
                     const std::vector<bool>& is_last);

Experiment experiment_of(const Script& script, double stake, const Alphabet& alphabet,
                         const std::vector<bool>& is_last);

/// The same for the same inputs.
std::string test_of(const std::string& property, std::span<const InputId> inputs);

}  // namespace assay::blackbox
