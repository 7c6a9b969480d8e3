// Highway compiles this file once for each instruction set, so its guard is one that toggles.
#if defined(ASSAY_UNIFORMISATION_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ASSAY_UNIFORMISATION_INL
#undef ASSAY_UNIFORMISATION_INL
#else
#define ASSAY_UNIFORMISATION_INL
#endif

#include <algorithm>
#include <cstddef>
#include <utility>

#include "assay/base/stopping.hpp"
#include "assay/check/batch/pack_inl.hpp"
#include "assay/check/batch/uniformised.hpp"

HWY_BEFORE_NAMESPACE();
namespace assay::HWY_NAMESPACE {
namespace {

/// Sums the values after each number of ticks by its probability (Jensen, 1953), for one point in each lane.
template <class Ops>
class Uniformisation {
 public:
  explicit Uniformisation(const UniformWork& work)
      : work_(work),
        chain_(work.chain),
        per_tick_(work.entry_count),
        staying_(work.entry_count),
        values_(chain_.mdp.state_count()),
        next_(chain_.mdp.state_count()),
        sums_(chain_.mdp.state_count()) {}

  std::size_t run() {
    for (std::size_t first = 0; first < work_.points.size(); first += Ops::lanes) {
      const auto points = work_.points.subspan(first, std::min(Ops::lanes, work_.points.size() - first));
      load(points);
      for (std::size_t phase = 0; phase < chain_.phases.size(); ++phase) solve_phase(phase);
      for (std::size_t lane = 0; lane < points.size(); ++lane)
        work_.results[points[lane]] = values_.at(chain_.start, lane);
    }
    return operations_ * Ops::lanes;
  }

 private:
  using Vector = Ops::Vector;
  using Vectors = Ops::Vectors;

  void load(std::span<const std::size_t> points) {
    for (std::size_t lane = 0; lane < Ops::lanes; ++lane) {
      const double* table = &work_.tables[points[std::min(lane, points.size() - 1)] * work_.entry_count];
      for (std::size_t entry = 0; entry < work_.entry_count; ++entry)
        per_tick_.at(entry, lane) = table[entry];
    }
    for (const StateId state : chain_.mdp.states()) values_.set(state, per_tick_[chain_.payoff[state]]);
    for (std::size_t entry = 0; entry < work_.entry_count; ++entry) {
      per_tick_.set(entry, Ops::mul(per_tick_[entry], Ops::all(1 / work_.rate)));
      staying_.set(entry, Ops::plus_product(Ops::all(1), per_tick_[entry], Ops::all(-1)));
    }
  }

  void solve_phase(std::size_t phase) {
    const std::vector<StateId>& open = chain_.phases[phase].open;
    for (const StateId state : chain_.mdp.states())
      next_.set(state, phase > 0 ? Ops::all(chain_.lost) : values_[state]);
    for (const StateId state : open) next_.set(state, values_[state]);
    for (const StateId state : chain_.mdp.states()) values_.set(state, next_[state]);

    std::span<const StateId> wanted = open;
    if (phase + 1 == chain_.phases.size()) {
      if (!std::ranges::binary_search(open, chain_.start)) return;
      wanted = std::span(&chain_.start, 1);
    }
    for (const StateId state : wanted) sums_.set(state, Ops::all(0));
    for (const double weight : work_.weights[phase]) {
      for (const StateId state : wanted)
        sums_.set(state, Ops::plus_product(sums_[state], Ops::all(weight), values_[state]));
      if (chain_.earning.empty()) {
        tick<false>(open);
      } else {
        tick<true>(open);
      }
    }
    for (const StateId state : wanted) values_.set(state, sums_[state]);
  }

  template <bool earns>
  void tick(std::span<const StateId> open) {
    // Through plain pointers, as a store of a vector could change any member for all the compiler knows.
    const double* const per_tick = &per_tick_.at(0, 0);
    const double* const staying = &staying_.at(0, 0);
    const double* const values = &values_.at(0, 0);
    double* const next = &next_.at(0, 0);
    const std::uint32_t* const first = chain_.mdp.first_transition.data();
    const StateId* const target = chain_.mdp.target.data();
    const std::uint32_t* const rate = chain_.rate.data();
    const std::uint32_t* const exit_rate = chain_.exit_rate.data();
    const std::uint32_t* const earning = chain_.earning.data();
    for (const StateId state : open) {
      Vector sum = Ops::mul(Ops::load(staying, exit_rate[state]), Ops::load(values, state));
      if constexpr (earns) sum = Ops::add(sum, Ops::load(per_tick, earning[state]));
      for (std::uint32_t at = first[state], last = first[state + 1]; at < last; ++at)
        sum = Ops::plus_product(sum, Ops::load(per_tick, rate[at]), Ops::load(values, target[at]));
      Ops::store(next, state, sum);
    }
    std::swap(values_, next_);
    operations_ += 2 * chain_.mdp.transition_count() + open.size();
    poll_.after(open.size());
  }

  const UniformWork& work_;
  const Uniformised& chain_;
  Vectors per_tick_;  ///< By entry.
  Vectors staying_;   ///< By entry: the chance that a tick does nothing, if that is the exit rate.
  Vectors values_;
  Vectors next_;
  Vectors sums_;
  std::size_t operations_ = 0;
  StopPoll poll_;
};

}  // namespace
}  // namespace assay::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
