// Highway compiles this file once for each instruction set, so its guard is one that toggles.
#if defined(ASSAY_POLICY_ITERATION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_POLICY_ITERATION_INL
#undef ASSAY_POLICY_ITERATION_INL
#else
#define ASSAY_POLICY_ITERATION_INL
#endif

#include <cstddef>

#include "assay/check/batch/schedule.hpp"
#include "assay/check/batch/values_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace assay::HWY_NAMESPACE {
namespace {

/// Solves a component by policy iteration (Howard, 1960), with a strategy for each lane.
template <class Ops, bool maximum>
class PolicyIteration : protected LaneValues<Ops, maximum> {
 protected:
  using Values = LaneValues<Ops, maximum>;
  using Values::schedule_, Values::equations_, Values::mdp_, Values::bounds_, Values::operations_;

  PolicyIteration(const Schedule& schedule, std::size_t entry_count)
      : Values(schedule, entry_count),
        factors_(schedule.later.size()),
        row_(rows()),
        escape_(rows()),
        picked_(rows()),
        bonus_(rows()) {}

  /// As a call of its own, it reloads its arrays in the innermost loop and takes a fifth longer.
  HWY_INLINE void improve_strategies(Indices<StateId> states) {
    for (const StateId state : states) {
      picked_.set(state, Ops::all(static_cast<double>(schedule_.first_guess[state])));
      bonus_.set(state, Ops::all(0));
    }
    const bool is_chain = mdp_.first_choice[states.last] - mdp_.first_choice[states.first] == states.size();
    for (int round = 1;; ++round) {
      for (const StateId state : states) eliminate<false>(state, states);
      substitute(states);
      operations_ += 5 * this->transitions_of(states);
      if (is_chain) return;
      const Mask improved = improve(states);
      if (!Ops::any(improved)) return;
      if (round == most_strategies) return this->give_up(improved);
      // Sweeps carry improvements further, at less cost than another elimination.
      for (std::size_t sweep = 0; sweep < extra_sweeps; ++sweep) {
        if (!Ops::any(improve(states))) break;
      }
      const Vector share = Ops::all(maximum ? step_bonus : -step_bonus);
      for (const StateId state : states) {
        bonus_.set(state, Ops::choose(improved, Ops::mul(share, bounds_[attained(state)]), bonus_[state]));
      }
    }
  }

  /// The places of the two bounds hold what is earned and the time that it takes.
  void solve_cycle(Indices<StateId> states) {
    for (const StateId state : states) {
      picked_.set(state, Ops::all(static_cast<double>(mdp_.first_choice[state])));
      bonus_.set(state, Ops::all(0));
      eliminate<true>(state, states);
    }
    const auto gain = Ops::div(bounds_[attained(states.last - 1)], bounds_[limit(states.last - 1)]);
    for (const StateId state : states) {
      bounds_.set(attained(state), gain);
      bounds_.set(limit(state), gain);
    }
    operations_ += 2 * this->transitions_of(states);
  }

 private:
  using Vector = Ops::Vector;
  using Vectors = Ops::Vectors;
  using Mask = Ops::Mask;

  /// The bonus for each step, as a share of the value, that lifts a strategy's values clear of rounding
  /// noise.
  static constexpr double step_bonus = 0x1p-42;
  static constexpr int most_strategies = 100;
  static constexpr std::size_t extra_sweeps = 2;

  std::size_t rows() const {
    return schedule_.later.empty() && equations_.is_recurrent.empty() ? 0 : mdp_.state_count();
  }

  /// Picks the choices that pass the limits, and says in which lanes there were any.
  Mask improve(Indices<StateId> states) {
    Mask improved = Ops::nowhere();
    for (const StateId state : states) {
      Vector record = bounds_[limit(state)];
      Vector picked = picked_[state];
      // Rounding has led to a strategy that never leaves.
      this->give_up(Ops::not_finite(record));
      for (const ChoiceId choice : mdp_.choices(state)) {
        Vector unused;
        Vector offer;
        this->worth(choice, unused, offer);
        const Mask is_better = Values::passes(offer, record);
        record = Ops::choose(is_better, offer, record);
        picked = Ops::choose(is_better, Ops::all(static_cast<double>(choice)), picked);
        improved = Ops::either(improved, is_better);
      }
      bounds_.set(limit(state), record);
      picked_.set(state, picked);
    }
    operations_ += 3 * this->transitions_of(states);
    return improved;
  }

  /// Writes the state's row in terms of later states alone. Nothing is subtracted, so that tiny chances of
  /// escape keep their digits (Grassmann, Taksar and Heyman, 1985).
  template <bool is_cycle>
  HWY_INLINE void eliminate(StateId state, Indices<StateId> states) {
    Vector to_attain = Ops::all(0);
    Vector to_limit = Ops::all(0);
    Vector escape = Ops::all(0);
    spread_row(state, states.first, to_attain, to_limit, escape);
    if constexpr (is_cycle) to_limit = Ops::all(1);
    for (const std::size_t place : schedule_.earlier_of(state)) {
      const StateId earlier = schedule_.earlier[place];
      const Vector weight = row_[earlier];
      row_.set(earlier, Ops::all(0));
      to_attain = Ops::plus_product(to_attain, weight, bounds_[attained(earlier)]);
      to_limit = Ops::plus_product(to_limit, weight, bounds_[limit(earlier)]);
      escape = Ops::plus_product(escape, weight, escape_[earlier]);
      for (const std::size_t onward : schedule_.later_of(earlier)) {
        const StateId later = schedule_.later[onward];
        row_.set(later, Ops::plus_product(row_[later], weight, factors_[onward]));
      }
      operations_ += 6 + 2 * schedule_.later_of(earlier).size();
    }
    Vector leaves = is_cycle && state + 1 == states.last ? Ops::all(1) : escape;
    for (const std::size_t place : schedule_.later_of(state)) {
      leaves = Ops::add(leaves, row_[schedule_.later[place]]);
    }
    const Vector visits = Ops::div(Ops::all(1), leaves);
    for (const std::size_t place : schedule_.later_of(state)) {
      factors_.fetch_after(place);
      factors_.set(place, Ops::mul(row_[schedule_.later[place]], visits));
      row_.set(schedule_.later[place], Ops::all(0));
    }
    row_.set(state, Ops::all(0));
    bounds_.set(attained(state), Ops::mul(to_attain, visits));
    bounds_.set(limit(state), Ops::mul(to_limit, visits));
    escape_.set(state, Ops::mul(escape, visits));
  }

  /// Puts each lane's choice into `row_`, and what it gets outside the component into the sums.
  HWY_INLINE void spread_row(StateId state, std::size_t first, Vector& to_attain, Vector& to_limit,
                             Vector& escape) {
    Vector leaves = Ops::all(0);
    for (const ChoiceId choice : mdp_.choices(state)) {
      const Mask is_picked = Ops::equal(picked_[state], Ops::all(static_cast<double>(choice)));
      if (!Ops::any(is_picked)) continue;
      const Vector reward = Ops::only(is_picked, this->reward(choice));
      to_attain = Ops::add(to_attain, reward);
      to_limit = Ops::add(to_limit, reward);
      for (const std::size_t transition : equations_.exits(choice)) {
        const StateId target = mdp_.target[transition];
        const Vector probability = Ops::only(is_picked, this->chance(transition));
        leaves = Ops::add(leaves, probability);
        if (target >= first) {
          row_.set(target, Ops::add(row_[target], probability));
          continue;
        }
        to_attain = Ops::plus_product(to_attain, probability, bounds_[attained(target)]);
        to_limit = Ops::plus_product(to_limit, probability, bounds_[limit(target)]);
        escape = Ops::add(escape, probability);
      }
    }
    to_limit = Ops::plus_product(to_limit, leaves, bonus_[state]);
  }

  void substitute(Indices<StateId> states) {
    for (std::size_t state = states.last; state-- > states.first;) {
      Vector to_attain = bounds_[attained(state)];
      Vector to_limit = bounds_[limit(state)];
      for (const std::size_t place : schedule_.later_of(StateId(state))) {
        factors_.fetch_before(place);
        to_attain = Ops::plus_product(to_attain, factors_[place], bounds_[attained(schedule_.later[place])]);
        to_limit = Ops::plus_product(to_limit, factors_[place], bounds_[limit(schedule_.later[place])]);
      }
      bounds_.set(attained(state), to_attain);
      bounds_.set(limit(state), to_limit);
    }
    operations_ += 6 * std::size_t{schedule_.first_later[states.last] - schedule_.first_later[states.first]};
  }

  Vectors factors_;  ///< By place in `Schedule::later`.
  Vectors row_;      ///< By state: the row being eliminated. All zero between rows.
  Vectors escape_;   ///< By state: the chance to leave the component before reaching a later state.
  Vectors picked_;
  Vectors bonus_;
};

}  // namespace
}  // namespace assay::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
