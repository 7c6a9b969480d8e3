#pragma once

#include "assay/check/query.hpp"
#include "assay/mdp/solve.hpp"

namespace assay::blackbox {

/// The output that stands for no reply at all. Nothing follows it.
inline constexpr std::string_view death_output = "!died";

/// Every threshold property asks whether some strategy takes a value across the threshold. A *gain* is the
/// property's value, negated where that makes crossing mean going up.
class GainScale {
 public:
  GainScale(const Query& query, std::span<const Measure> measures);

  /// Its own inverse.
  double gain(double value) const { return sign_ * value; }
  Bounds gains(Bounds values) const { return sign_ > 0 ? values : Bounds{-values.upper, -values.lower}; }
  double threshold() const { return threshold_; }
  bool is_crossed_by(double gain) const;
  /// The gains that a run can have. Either may be infinite.
  Bounds range() const { return gains(values_); }

 private:
  double sign_;
  double threshold_;
  Bounds values_;
  bool touching_crosses_;
};

/// Whether a run gains the most if its formula stays in this state of its automaton to the end.
bool gains_by_waiting(const Query& query, std::uint32_t formula_state);

}  // namespace assay::blackbox
