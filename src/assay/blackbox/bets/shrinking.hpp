#pragma once

#include <optional>
#include <set>

#include "assay/blackbox/bets/script.hpp"

namespace assay::blackbox {

/// Leaves inputs out of a script for as long as the fault still recurs, in the manner of delta debugging. The
/// system is random, so each candidate gets as many tries as it takes to tell.
class Shrinking {
 public:
  /// `test` names the property among the stakes.
  Shrinking(Script script, std::string test, double steps, double evidence);

  const Script& best() const { return best_; }
  /// The script to try next, if any.
  const Script* candidate() const { return candidate_ ? &*candidate_ : nullptr; }
  /// A run of the candidate.
  void add(std::size_t run, const Judgement& judgement, double share_of_aim);

 private:
  void propose();
  std::optional<std::vector<InputId>> next_cut();

  Script best_;
  std::optional<Script> candidate_;
  std::string test_;
  double steps_left_;
  double evidence_;
  std::set<std::string> tried_;
  /// The next cut takes out so many inputs from that place on. At first it takes all those like the one
  /// there.
  std::size_t width_ = 0;
  std::size_t place_ = 0;
};

}  // namespace assay::blackbox
