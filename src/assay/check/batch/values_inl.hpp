// Highway compiles this file once for each instruction set, so its guard is one that toggles.
#if defined(ASSAY_VALUES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_VALUES_INL
#undef ASSAY_VALUES_INL
#else
#define ASSAY_VALUES_INL
#endif

#include <cstddef>
#include <limits>

#include "assay/check/batch/pack_inl.hpp"
#include "assay/check/batch/schedule.hpp"

HWY_BEFORE_NAMESPACE();
namespace assay::HWY_NAMESPACE {
namespace {

/// Where a state's two bounds are kept.
constexpr std::size_t attained(std::size_t state) {
  return 2 * state;
}
constexpr std::size_t limit(std::size_t state) {
  return 2 * state + 1;
}

/// The bounds on every state's value at one point in each lane, and what all methods do with them.
///
/// Each state has two bounds. The `attained` one is the lower for a maximum: some strategy reaches it.
/// The `limit` is proved by a sweep in which no choice passes it.
template <class Ops, bool maximum>
class LaneValues {
 protected:
  using Vector = Ops::Vector;
  using Vectors = Ops::Vectors;
  using Mask = Ops::Mask;

  LaneValues(const Schedule& schedule, std::size_t entry_count)
      : schedule_(schedule),
        equations_(schedule.equations),
        mdp_(equations_.mdp),
        table_(entry_count),
        bounds_(2 * mdp_.state_count()),
        failed_(1) {}

  static HWY_INLINE Vector best(Vector one, Vector other) {
    return maximum ? Ops::max(one, other) : Ops::min(one, other);
  }
  static HWY_INLINE Mask passes(Vector one, Vector other) {
    return maximum ? Ops::greater(one, other) : Ops::greater(other, one);
  }
  static constexpr double worst = maximum ? 0 : std::numeric_limits<double>::infinity();

  static constexpr std::size_t lower(std::size_t state) { return maximum ? attained(state) : limit(state); }
  static constexpr std::size_t upper(std::size_t state) { return maximum ? limit(state) : attained(state); }

  HWY_INLINE Vector chance(std::size_t transition) const { return table_[equations_.entry[transition]]; }
  HWY_INLINE Vector reward(ChoiceId choice) const {
    if (equations_.reward_entry.empty()) return Ops::all(equations_.reward[choice]);
    return table_[equations_.reward_entry[choice]];
  }

  void reset(Indices<StateId> states) {
    for (const StateId state : states) {
      bounds_.set(attained(state), Ops::all(equations_.payoff[state]));
      bounds_.set(limit(state), Ops::all(equations_.payoff[state]));
    }
  }

  void give_up(Mask which) {
    failed_.set(0, Ops::choose(which, Ops::all(std::numeric_limits<double>::quiet_NaN()), failed_[0]));
  }

  std::size_t transitions_of(Indices<StateId> states) const {
    return mdp_.first_transition[mdp_.first_choice[states.last]] -
           mdp_.first_transition[mdp_.first_choice[states.first]];
  }

  /// Both bounds on a choice's worth if it is repeated until it leaves its state.
  HWY_INLINE void worth(ChoiceId choice, Vector& to_attain, Vector& to_limit) const {
    to_attain = to_limit = reward(choice);
    Vector leaves = Ops::all(0);
    for (const std::size_t transition : equations_.exits(choice)) {
      const Vector probability = chance(transition);
      to_attain = Ops::plus_product(to_attain, probability, bounds_[attained(mdp_.target[transition])]);
      to_limit = Ops::plus_product(to_limit, probability, bounds_[limit(mdp_.target[transition])]);
      leaves = Ops::add(leaves, probability);
    }
    if (!equations_.has_loop(choice)) return;
    to_attain = Ops::div(to_attain, leaves);
    to_limit = Ops::div(to_limit, leaves);
  }

  HWY_INLINE void best_worth(StateId state, Vector& to_attain, Vector& to_limit) const {
    to_attain = to_limit = Ops::all(worst);
    for (const ChoiceId choice : mdp_.choices(state)) {
      Vector one;
      Vector other;
      worth(choice, one, other);
      to_attain = best(to_attain, one);
      to_limit = best(to_limit, other);
    }
  }

  const Schedule& schedule_;
  const Reduced& equations_;
  const Mdp& mdp_;
  Vectors table_;
  Vectors bounds_;
  Vectors failed_;  ///< One vector: 0, or NaN in a lane that did not converge.
  std::size_t operations_ = 0;
};

}  // namespace
}  // namespace assay::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
