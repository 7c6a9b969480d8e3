#pragma once

#include <exception>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "assay/base/error.hpp"
#include "assay/model/experiment.hpp"
#include "assay/system/system.hpp"

namespace assay {

/// Stands for the reply that never came, as the last output of a run.
inline constexpr std::string_view died_reply = "!died";

/// The system never got going, so there is no run to hold against it, and no use in trying again.
class StartFailure : public SystemError {
 public:
  using SystemError::SystemError;
};

/// Whether an output looks like an attempt at a reply that the protocol reserves.
bool is_nearly_reserved(std::string_view output);

/// A run as it comes from a system, before its outputs have ids.
struct Transcript {
  std::vector<InputId> inputs;       ///< In the strategy's alphabet.
  std::vector<std::string> outputs;  ///< The reset's, then one for each input.
  std::exception_ptr failure;        ///< What the system threw, if the last output is `died_reply`.
  /// The instance that made it, if that has random numbers of its own.
  std::optional<std::size_t> instance;

  bool continues() const { return outputs.front() == continued_reply; }
  /// The requests it took; the reset is one.
  std::size_t cost() const { return outputs.size() - (continues() ? 1 : 0); }
};

/// Resets `system` and carries out one experiment. After a refusal it tries another input, and it ends the
/// run when a state has refused them all, or when `stop` asks. What the system throws ends the run as a
/// death, unless it is a `StartFailure` or comes after the stop.
Transcript play(const Experiment& experiment, System& system, const std::stop_token& stop = {});

/// The same for a campaign: it first seeds `system`, so that the run is alike wherever it is carried out.
Transcript seed_and_play(const Experiment& experiment, System& system, const std::stop_token& stop = {});

/// Splits measurements off, and gives new outputs their ids in `alphabet`, whose inputs must be the system's.
Run to_run(const Transcript& transcript, Alphabet& alphabet);

}  // namespace assay
