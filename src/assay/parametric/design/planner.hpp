#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "assay/mdp/induction.hpp"
#include "assay/mdp/strategy.hpp"
#include "assay/model/experiment.hpp"
#include "assay/parametric/design/beliefs.hpp"

namespace assay {

/// One kind of run on a system whose model is known but for its probabilities.
struct Route {
  Experiment experiment;
  double expected_steps = 1;   ///< The reset is one.
  std::vector<StateId> state;  ///< By memory of the strategy.
};

/// Turns rewards on a model's rows into runs, under the posterior's mean probabilities. Rewards and gains are
/// by choice. Runs are short beside the campaign so far.
class Planner {
 public:
  /// On the model, or on beliefs if its state can be in doubt. The study must outlive it.
  explicit Planner(const Study& study);
  Planner(const Study& study, ObservedMdp observed);

  const Mdp& mdp() const { return mdp_; }

  /// The most reward for its cost, resets included. None if no run earns any.
  std::optional<Route> richest(std::span<const double> rewards) const;
  /// The first choices of the finite-horizon program for the total gain, played at all times. None if it
  /// expects no gain, or these choices never lead to one. Given a run length, runs are played to the
  /// end, like the published method's traces; otherwise they end once no parameter can be met.
  std::optional<Route> memoryless(std::span<const double> gains) const;
  /// Any enabled input, for as long as a parameter can still be met. None if none can.
  std::optional<Route> at_random() const;

 private:
  struct Program {
    Plan plan;
    double reward = 0;  ///< Expected in a run.
    double steps = 0;   ///< Without the reset.
  };

  Program solve(std::span<const double> rewards, double step_price, Stopping stopping) const;
  Route route(const std::function<std::vector<ChoiceRule>(StateId)>& rules, double steps) const;

  const Study& study_;
  Mdp mdp_;
  std::vector<Start> starts_;
  std::vector<InputId> input_;  ///< By choice.
  std::vector<OutputId> shown_;
  StateSet is_open_;  ///< Where a row with a parameter can still be reached.
  std::uint32_t horizon_ = 0;
};

}  // namespace assay
