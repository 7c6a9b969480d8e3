#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "assay/model/experiment.hpp"
#include "assay/parametric/inference/tally.hpp"

namespace assay {

/// One kind of run on a system whose model is known but for its probabilities.
struct Route {
  Experiment experiment;
  double expected_steps = 1;  ///< The reset is one.
};

/// Turns rewards on a model's rows into runs. Rewards and gains are by choice.
class Planner {
 public:
  /// `values` are those of the model's functions, as they are believed to be. Runs are at most `run_length`
  /// long, and short beside the campaign so far. The model and the tally must outlive it.
  Planner(const ParametricModel& model, const RowTally& tally, std::span<const double> values,
          std::optional<std::uint32_t> run_length);

  const ParametricModel& model() const { return model_; }
  double probability(std::size_t transition) const { return probability_[transition]; }

  /// The most reward for each step, resets included. None if no run earns any.
  std::optional<Route> richest(std::span<const double> rewards) const;
  /// The first choices of the finite-horizon program for the total gain, played at all times. None if it
  /// expects no gain, or these choices never lead to one. Given a run length, runs are played to the
  /// end, like the published method's traces; otherwise they end once no parameter can be met.
  std::optional<Route> memoryless(std::span<const double> gains) const;
  /// Any enabled input, for as long as a parameter can still be met. None if none can.
  std::optional<Route> at_random() const;

 private:
  struct Program;

  Program solve(std::span<const double> rewards, double step_price, bool may_stop) const;
  void find_open_states();
  std::uint32_t depth_of_parameters() const;
  bool leads_to_gain(std::span<const ChoiceId> choices, std::span<const double> gains) const;
  Route route(Strategy strategy, double expected_steps) const;

  const ParametricModel& model_;
  const Mdp& mdp_;
  const RowTally& tally_;
  bool has_run_length_;
  std::vector<double> probability_;
  std::vector<InputId> input_;  ///< By choice.
  StateSet is_open_;            ///< Where a row with a parameter can still be reached.
  std::uint32_t horizon_ = 0;
};

}  // namespace assay
