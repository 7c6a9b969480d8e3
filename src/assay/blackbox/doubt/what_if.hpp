#pragma once

#include <cstdint>
#include <vector>

#include "assay/blackbox/doubt/contexts.hpp"

namespace assay {

/// Without a horizon, a hidden state is taken to tell within this many steps. Otherwise the rarest history
/// that endless retries can bring about would have to be tested as well as the commonest.
inline constexpr std::size_t hidden_state_horizon = 100;

/// Works out what the game would be worth if one context leaked runs to an extreme gain. It spreads the
/// change backwards from the context, and so visits only the states from which that is worth going for.
class WhatIf {
 public:
  /// Without `fixed`, leaks lead to the greatest gain and a strategy seeks them. With it, they lead to the
  /// least and that policy is played. `prospects` are those of the best or of the fixed policy.
  WhatIf(const ContextCounts& counts, const Prospects& prospects, const Solution* fixed);

  double extreme() const { return extreme_; }
  /// How far the leak moves the gain of a run towards the extreme. It may stop counting beyond `enough`.
  double shift(const Context& context, double leak, double enough);
  /// No less than `shift`, and far cheaper.
  double greatest_shift(const Context& context, double leak) const;
  /// About how many transitions it has visited so far.
  std::size_t work() const { return work_; }

 private:
  struct Origin {
    StateId state;
    ChoiceId choice;
  };
  /// The shifts at one time.
  struct Layer {
    std::vector<double> shifts;    ///< By state, then the length of the history matched.
    std::vector<StateId> shifted;  ///< The states where any is not zero.
  };

  void follow(const Context& context, double leak);
  void step_back(std::size_t time);
  void weigh(Origin origin, std::size_t time);
  void clear(Layer& layer) const;
  double shift_at_start() const;

  const ContextCounts& counts_;
  const Game& game_;
  const Prospects& prospects_;
  const Solution* fixed_;
  double extreme_;
  std::vector<std::vector<Origin>> entrances_;  ///< By state, those of the least deep states first.
  std::size_t work_ = 0;

  Context context_;
  double leak_ = 0;
  std::vector<Origin> leaking_;
  std::size_t lengths_ = 1;                 ///< That can be matched, none included.
  std::vector<std::uint8_t> then_matched_;  ///< By input, then the length matched before it.
  Layer later_;
  Layer now_;
  std::size_t steps_taken_ = 0;
  std::vector<std::size_t> weighed_in_;  ///< By choice: the last step that weighed it.
};

}  // namespace assay
