#pragma once

#include <vector>

#include "assay/base/stopping.hpp"
#include "assay/mdp/gain/recurrent.hpp"

namespace assay {

/// Narrows the gain of a chain whose rewards are not negative. Gauss-Seidel sweeps replace each state's
/// reward and duration by the means over its successors, which keeps the ratio of their long-run means. So
/// the gain lies between the least and the greatest ratio, and as nothing is subtracted, a tiny one keeps its
/// digits.
class ChainSweeps {
 public:
  explicit ChainSweeps(const Recurrent& chain);

  void sweep(std::size_t times);
  Bounds bounds() const;
  /// The width that rounding alone gives the bounds.
  double noise() const { return 2 * error() * bounds().upper; }

  /// Sweeps `values` in the same way, with each visit adding its `earnings`.
  void accumulate(const std::vector<double>& earnings, std::vector<double>& values, std::size_t times);

 private:
  struct Visit {
    double reward = 0;
    double duration = 0;
  };

  StateId state_at(std::size_t place) const {
    return StateId(is_forward_ ? place : visits_.size() - 1 - place);
  }
  Visit mean_after(StateId state) const;
  double error() const { return 2 * static_cast<double>(sweeps_) * rounding_; }

  const Mdp& mdp_;
  bool is_forward_ = true;
  double rounding_ = 0;  ///< Of one sweep.
  std::size_t sweeps_ = 1;
  std::vector<Visit> visits_;
  StopPoll poll_;
};

}  // namespace assay
