#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "assay/model/experiment.hpp"
#include "assay/system/system.hpp"

namespace assay {

/// A run as it comes from a system, before its outputs have ids.
struct Transcript {
  std::vector<InputId> inputs;       ///< In the strategy's alphabet.
  std::vector<std::string> outputs;  ///< The reset's, then one for each input.

  /// The requests it took; the reset is one.
  std::size_t cost() const { return outputs.size(); }
};

/// Resets `system` and carries out one experiment. After a refusal it tries another input, and it ends the
/// run when a state has refused them all, or when `stop` asks.
Transcript play(const Experiment& experiment, System& system, const std::stop_token& stop = {});

/// The same for a campaign: it first seeds `system`, so that the run is alike wherever it is carried out.
Transcript seed_and_play(const Experiment& experiment, System& system, const std::stop_token& stop = {});

/// Splits measurements off, and gives new outputs their ids in `alphabet`, whose inputs must be the system's.
Run to_run(const Transcript& transcript, Alphabet& alphabet);

}  // namespace assay
