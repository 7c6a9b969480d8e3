#pragma once

#include <optional>
#include <vector>

#include "assay/blackbox/doubt/survey.hpp"
#include "assay/check/monitor.hpp"
#include "assay/model/strategy.hpp"
#include "assay/stats/betting.hpp"

namespace assay {

/// What the model expects of the next check run, and how many runs that guess is worth.
struct Forecast {
  double gain = 0;
  double weight = 0;
};

/// Enough to leave the states that a run only passes through on its way to where the model says it stays.
inline constexpr std::uint32_t brief_lingering_steps = 20;

/// What check runs show if the model says how the undecided ones end.
struct ModelReading {
  Wealth crossing;

  /// Steps that runs with the greatest gain spent where the model says that they stay for ever.
  std::size_t steps_lingered = 0;
  std::size_t longest_linger = 0;
  /// Runs that went on for `brief_lingering_steps`, or as far as the run length let them.
  std::size_t runs_lingered = 0;
  /// Whether the model adds anything to what the outputs show.
  bool needs_model = false;
  std::vector<double> gains;
};

/// The runs of the best known strategy that were declared as tests before they started, with their stakes.
class CheckRuns {
 public:
  CheckRuns(const Query& query, const Alphabet& alphabet);

  /// The gains that a run can have, whatever would have followed it.
  Bounds judge(RunView run);
  /// `expected` is the best gain in the model of the time.
  void add(std::size_t index, RunView run, double stake, double expected);
  void forfeit(double stake);

  std::size_t size() const { return runs_.size(); }
  /// From bets on what the outputs alone show, with an undecided run counted at its least.
  const Wealth& witnessed() const { return witnessed_; }
  /// Whether the later runs cross the bar on average by what the outputs alone show.
  bool outputs_cross() const;
  /// The shortest of the runs that showed the most, among those that `strategy` could have made.
  std::optional<std::size_t> best_run(const Strategy& strategy, const RunStore& runs) const;

  ModelReading read_crossing(const Survey& survey, const Solution& policy, const RunStore& runs,
                             std::optional<std::uint32_t> run_length) const;
  /// The log-likelihood ratio against the best strategy's crossing, from runs that were meant to be as good.
  /// The model expects hardly any run to go on for more than `expected_length` steps.
  double evidence_of_staying(const Survey& survey, const RunStore& runs, std::uint32_t expected_length,
                             std::optional<std::uint32_t> run_length) const;
  /// The bet for the next run, with the growth expected of it.
  Bet next_bet(const Game& game, const ModelReading& reading, Forecast forecast) const;

 private:
  struct Checked {
    std::optional<std::size_t> index;  ///< Nothing if it was forfeited.
    double stake = 0;
    Bounds gain;
    double expected = 0;

    bool is_open() const { return index && gain.lower < gain.upper; }
  };

  std::size_t first_recent() const { return runs_.size() / 2; }

  const Alphabet& alphabet_;
  Bar bar_;
  Monitor monitor_;
  std::vector<Checked> runs_;

  Wealth witnessed_;
};

}  // namespace assay
