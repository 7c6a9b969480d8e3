#include "assay/check/batch/lanes.hpp"

#include <algorithm>

// These add nothing for doubles to the targets beside them, and each costs compile time. Vectors of no fixed
// size cannot be packed.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | HWY_ALL_SVE | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "assay/check/batch/lanes.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "assay/check/batch/policy_iteration_inl.hpp"
#include "assay/check/batch/uniformisation_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace assay::HWY_NAMESPACE {
namespace {

/// Iteration overshoots by this share of the precision, so it suits runs of up to some hundred steps.
constexpr double overshoot_share = 0x1p-10;
constexpr int most_sweeps = 10'000;

/// Solves one point in each lane. A lane that has converged no longer changes, so its result is its own.
template <class Ops, bool maximum>
class Kernel : PolicyIteration<Ops, maximum> {
 public:
  explicit Kernel(const LaneWork& work)
      : PolicyIteration<Ops, maximum>(work.schedule, work.entry_count), work_(work) {}

  std::size_t run() {
    for (std::size_t first = 0; first < work_.results.size(); first += Ops::lanes) {
      const std::size_t count = std::min(Ops::lanes, work_.results.size() - first);
      load(first, count);
      if (equations_.horizon) {
        count_down();
      } else {
        for (std::size_t index = 0; index < equations_.component_count(); ++index) solve_component(index);
      }
      for (std::size_t lane = 0; lane < count; ++lane) work_.results[first + lane] = result(lane);
    }
    return operations_ * Ops::lanes;
  }

 private:
  using Vector = Ops::Vector;
  using Mask = Ops::Mask;
  using Values = LaneValues<Ops, maximum>;
  using Values::schedule_, Values::equations_, Values::mdp_, Values::bounds_, Values::operations_,
      Values::table_, Values::failed_;

  void load(std::size_t first, std::size_t count) {
    for (std::size_t lane = 0; lane < Ops::lanes; ++lane) {
      const double* table = &work_.tables[(first + std::min(lane, count - 1)) * work_.entry_count];
      for (std::size_t entry = 0; entry < work_.entry_count; ++entry) table_.at(entry, lane) = table[entry];
    }
    this->reset({0, equations_.horizon ? mdp_.state_count() : equations_.known_count});
    failed_.set(0, Ops::all(0));
  }

  Bounds result(std::size_t lane) const {
    Bounds mean{failed_.at(0, lane), failed_.at(0, lane)};
    for (const Start& start : equations_.starts) {
      const std::size_t last = 2 * start.state + equations_.horizon.value_or(0) % 2;
      mean.lower +=
          start.probability * bounds_.at(equations_.horizon ? last : Values::lower(start.state), lane);
      mean.upper +=
          start.probability * bounds_.at(equations_.horizon ? last : Values::upper(start.state), lane);
    }
    return mean;
  }

  /// With a horizon the values are exact, and a state's two places hold them for even and odd times.
  void count_down() {
    const Indices<StateId> states = equations_.component(0);
    for (std::size_t time = 0; time < *equations_.horizon; ++time) {
      const std::size_t from = time % 2;
      for (const StateId state : states) {
        Vector value = Ops::all(Values::worst);
        for (const ChoiceId choice : mdp_.choices(state)) {
          Vector sum = this->reward(choice);
          for (const std::size_t transition : mdp_.transitions(choice)) {
            sum =
                Ops::plus_product(sum, this->chance(transition), bounds_[2 * mdp_.target[transition] + from]);
          }
          value = Values::best(value, sum);
        }
        bounds_.set(2 * state + 1 - from, value);
      }
      operations_ += 2 * this->transitions_of(states);
    }
  }

  void solve_component(std::size_t index) {
    const Indices<StateId> states = equations_.component(index);
    switch (schedule_.method[index]) {
      case Schedule::Method::direct:
        return solve_state(states[0]);
      case Schedule::Method::elimination:
        return this->improve_strategies(states);
      case Schedule::Method::cycle:
        return this->solve_cycle(states);
      case Schedule::Method::iteration:
        return iterate(states);
    }
  }

  HWY_INLINE void solve_state(StateId state) {
    Vector to_attain;
    Vector to_limit;
    this->best_worth(state, to_attain, to_limit);
    bounds_.set(attained(state), to_attain);
    bounds_.set(limit(state), to_limit);
    operations_ += 5 * this->transitions_of({state, state + 1});
  }

  /// Both bounds rise from 0. The upper one overshoots, and holds once a whole sweep leaves it alone.
  void iterate(Indices<StateId> states) {
    this->reset(states);
    const Vector overshoot = Ops::all(1 + work_.precision * overshoot_share);
    Mask rising = Ops::equal(failed_[0], Ops::all(0));
    for (int sweep = 0; sweep < most_sweeps && Ops::any(rising); ++sweep) {
      Mask rose = Ops::nowhere();
      for (const StateId state : states) {
        Vector low;
        Vector high;
        this->best_worth(state, maximum ? low : high, maximum ? high : low);
        const Mask rises = Ops::both(rising, Ops::greater(high, bounds_[Values::upper(state)]));
        bounds_.set(Values::upper(state),
                    Ops::choose(rises, Ops::mul(high, overshoot), bounds_[Values::upper(state)]));
        bounds_.set(Values::lower(state), Ops::choose(rising, low, bounds_[Values::lower(state)]));
        rose = Ops::either(rose, rises);
      }
      rising = rose;
      operations_ += 5 * this->transitions_of(states);
    }
    this->give_up(rising);
  }

  const LaneWork& work_;
};

template <class Ops>
std::size_t solve_with(const LaneWork& work) {
  const bool maximum = work.schedule.equations.direction == Direction::maximum;
  return maximum ? Kernel<Ops, true>(work).run() : Kernel<Ops, false>(work).run();
}

std::size_t solve_on_target(const LaneWork& work) {
  return work.use_lanes ? solve_with<ManyPoints>(work) : solve_with<OnePoint>(work);
}

std::size_t uniformise_on_target(const UniformWork& work) {
  return work.use_lanes && work.points.size() > 1 ? Uniformisation<ManyPoints>(work).run()
                                                  : Uniformisation<OnePoint>(work).run();
}

}  // namespace
}  // namespace assay::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace assay {

HWY_EXPORT(solve_on_target);
HWY_EXPORT(uniformise_on_target);

std::size_t solve_in_lanes(const LaneWork& work) {
  return HWY_DYNAMIC_DISPATCH(solve_on_target)(work);
}

std::size_t uniformise_in_lanes(const UniformWork& work) {
  return HWY_DYNAMIC_DISPATCH(uniformise_on_target)(work);
}

}  // namespace assay
#endif
