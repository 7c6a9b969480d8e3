#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "assay/blackbox/check_runs.hpp"
#include "assay/blackbox/coverage.hpp"
#include "assay/blackbox/doubt/rival.hpp"
#include "assay/blackbox/doubt/secrets.hpp"
#include "assay/blackbox/doubt/survey.hpp"
#include "assay/campaign/inquiry.hpp"

namespace assay {

/// The kinds of argument for a verdict.
enum class Argument {
  staying,            ///< No strategy crosses the bar: the model must survive every test.
  crossing_in_runs,   ///< Fresh runs of one strategy must win their bets.
  crossing_in_model,  ///< Such runs cannot be had, so the model must cover that strategy well.
};

/// Open secrets, and the survey whose states they name.
struct Front {
  std::shared_ptr<const Survey> survey;
  std::vector<OpenSecret> secrets;
};

/// How the evidence on one property stands.
struct Standing {
  Standing(Learner& learner, const Query& query, std::span<const std::string> labels, const CheckRuns& checks,
           const Terms& terms, Random& random);

  std::shared_ptr<const Survey> survey;
  /// The log of the likelihood ratio that each test must reach.
  double evidence;
  /// What check runs play: the best policy, or a cautious one if the best crosses the bar.
  Solution policy;
  Prospects prospects;
  Traffic traffic;
  Argument argument;

  Rival rival;
  /// The least that `policy` plausibly gains.
  double least_gain;
  ModelReading reading;
  Bet bet;
  /// None is without secrets.
  std::vector<Front> fronts;
  Coverage coverage;

  const Game& game() const { return survey->game; }
  /// Whether every rival is on the same side of the bar as the observed frequencies.
  bool is_clear() const {
    return argument == Argument::staying ? !game().bar.is_crossed_by(rival.gain)
                                         : game().bar.is_crossed_by(least_gain);
  }
  /// Whether an argument that rests on the model has to wait for a finer one.
  bool is_too_coarse() const { return argument != Argument::crossing_in_runs && survey->is_too_coarse; }
  /// Whether the system may get stuck more often than the model says, and so cross the bar.
  bool doubts_stall() const { return argument == Argument::staying && survey->waiting.has_stall; }
  /// Whether an argument that rests on the model lacks nothing but coverage.
  bool has_survived() const {
    return fronts.empty() && is_clear() && !needs_agreement && !is_too_coarse() && !is_stalled;
  }
  /// Those of the rivals, and of the secrets that are still open.
  Bounds plausible_gains() const;

  /// The evidence from fresh runs that the best strategy stays below the bar, and whether it falls short.
  double agreement = 0;
  bool needs_agreement = false;
  /// Whether a run has stalled, and no test can show that few enough of them do.
  bool is_stalled = false;
  /// Whether only the model's word that the runs were over is left to test, by letting them go on.
  bool needs_lingering = false;
  /// Whether they have gone on for enough steps in all, so that only more runs are wanted.
  bool has_lingered_long() const;

  /// Whether the argument is complete, if one may rely on the model.
  bool is_proven = false;
};

}  // namespace assay
