#include "assay/blackbox/gain_scale.hpp"

#include <algorithm>
#include <cmath>

#include "assay/check/compiled.hpp"
#include "assay/check/monitor.hpp"

namespace assay::blackbox {

GainScale::GainScale(const Query& query, std::span<const Measure> measures)
    : sign_(query.direction() == Direction::maximum ? 1 : -1),
      threshold_(sign_ * query.threshold()->value),
      values_(query.is_reward() && !query.rewards().among(measures).empty()
                  ? Monitor(query, nullptr, measures).range()
                  : Bounds{0, query.greatest_value()}),
      touching_crosses_(query.is_met_by(query.threshold()->value) == query.is_existential()) {}

bool GainScale::is_crossed_by(double gain) const {
  const double rounding = 1e-9 * std::abs(threshold_);
  return touching_crosses_ ? gain >= threshold_ - rounding : gain > threshold_ + rounding;
}

bool gains_by_waiting(const Query& query, std::uint32_t formula_state) {
  const bool crosses_upwards = query.direction() == Direction::maximum;
  if (query.is_reward()) return query.compiled().kind == Compiled::Kind::reward_until && crosses_upwards;
  const Automaton& automaton = query.compiled().formula.automaton;
  const auto is_met = [&](const Automaton::Condition& condition) {
    return automaton.horizon || condition.is_met_by(automaton.states[formula_state].marks);
  };
  return std::ranges::any_of(automaton.accepting, is_met) == crosses_upwards;
}

}  // namespace assay::blackbox
