#include "assay/blackbox/search/cycles.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "assay/blackbox/constants.hpp"

namespace assay::blackbox {
namespace {

/// Shorter cycles are among the sequences.
constexpr std::uint32_t shortest_cycle = 6;

/// The longest that two inputs, or one, alternated from each state.
class Stretches {
 public:
  Stretches(const ProductMdp& product, const Paths& paths) : inputs_(product.hypothesis.input_count) {
    for (std::size_t run = 0; run < paths.size(); ++run) {
      const std::span<const Move> moves = paths[run];
      const auto input = [&](std::size_t at) { return product.input[moves[at].choice]; };
      std::uint32_t steps = 0;
      for (std::size_t at = moves.size(); at-- > 0;) {
        steps = at + 2 < moves.size() && input(at) == input(at + 2)
                    ? steps + 1
                    : std::min<std::size_t>(moves.size() - at, 2);
        if (steps < shortest_cycle) continue;
        std::uint32_t& longest = longest_[key(moves[at].from, input(at), input(at + 1))];
        longest = std::max(longest, steps);
      }
    }
  }

  std::uint32_t of(const Cycle& cycle) const {
    const auto found = longest_.find(key(cycle.from, cycle.word.front(), cycle.word.back()));
    return found == longest_.end() ? 0 : found->second;
  }

 private:
  std::uint64_t key(StateId state, InputId first, InputId second) const {
    return (state * inputs_ + first) * inputs_ + second;
  }

  std::size_t inputs_;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> longest_;
};

class Cover {
 public:
  Cover(const ProductMdp& product, const Routes& routes, const Paths& paths, RunLimit limit)
      : product_(product), routes_(routes), limit_(limit), stretches_(product, paths) {}

  /// Returns for how many steps all the words were repeated from the reset.
  std::uint32_t add(const std::vector<std::vector<InputId>>& words, std::vector<Cycle>& missing) const {
    std::vector<Cycle> from_reset;
    std::vector<Cycle> elsewhere;
    for (const std::vector<InputId>& word : words) {
      for (const StateId state : orbits_of(word))
        (state == routes_.order.front() ? from_reset : elsewhere).push_back({state, word});
    }
    std::uint32_t repeated = 0;
    for (Cycle& cycle : from_reset) {
      const bool is_single = cycle.word.size() == 1;
      const std::uint32_t wanted =
          fit(cycle, is_single ? limit_.usual : steps_per_cycle_kind / from_reset.size());
      const std::uint32_t done = stretches_.of(cycle);
      if (cycle.steps == wanted && wanted >= shortest_cycle)
        repeated = std::min(repeated == 0 ? limit_.usual : repeated, std::max(done, 1U));
      if (cycle.steps >= shortest_cycle && done < cycle.steps) missing.push_back(cycle);
      // Where the probes took the place of the last steps, a second run goes all the way.
      if (is_single && done >= cycle.steps && limit_.hard == limit_.usual) {
        const Cycle whole{cycle.from, cycle.word, lasting(cycle, limit_.usual)};
        if (whole.steps >= shortest_cycle && done < whole.steps) missing.push_back(whole);
      }
    }
    for (Cycle& cycle : elsewhere) {
      fit(cycle, steps_per_cycle_kind / elsewhere.size());
      if (cycle.steps >= shortest_cycle && stretches_.of(cycle) < cycle.steps) missing.push_back(cycle);
    }
    return repeated;
  }

 private:
  StateId next(StateId state, InputId input) const {
    const ChoiceId choice = state.exists() ? product_.choice(state, input) : ChoiceId();
    return choice.exists() ? routes_.after[choice].state : StateId();
  }

  /// The first state, and one from which the word leads into each orbit that the first does not come to.
  std::vector<StateId> orbits_of(const std::vector<InputId>& word) const {
    std::vector<StateId> found{routes_.order.front()};
    std::vector<StateId> walked_from(product_.mdp().state_count());
    for (const StateId origin : routes_.order) {
      const bool is_first = origin == found.front();
      if (walked_from[origin].exists() || (!is_first && routes_.to[origin].chance < least_reach)) continue;
      StateId state = origin;
      while (state.exists() && !walked_from[state].exists()) {
        walked_from[state] = origin;
        for (const InputId input : word) state = next(state, input);
      }
      if (!is_first && state.exists() && walked_from[state] == origin) found.push_back(origin);
    }
    return found;
  }

  /// For how many of these steps a fair share of the runs can keep it up.
  std::uint32_t lasting(const Cycle& cycle, std::uint32_t steps) const {
    StateId state = cycle.from;
    double chance = 1;
    for (std::uint32_t step = 0; step < steps; ++step) {
      const ChoiceId choice = product_.choice(state, cycle.word[step % cycle.word.size()]);
      if (!choice.exists()) return step;
      if (product_.tries(choice) == 0) return steps;
      const Routes::Successor& successor = routes_.after[choice];
      // Off the likeliest way, the next input may be refused.
      chance *= product_.mdp().choices(state).size() < product_.hypothesis.input_count ? successor.chance
                                                                                       : successor.survival;
      if (chance < least_reach) return step + 1;
      state = successor.state;
    }
    return steps;
  }

  /// Sets the cycle's steps and probes, and returns the steps that there was room for.
  std::uint32_t fit(Cycle& cycle, double share) const {
    const std::uint32_t room = limit_.hard - std::min(limit_.hard, routes_.steps_to(cycle.from));
    cycle.probes = std::min<std::size_t>(product_.hypothesis.input_count - cycle.word.size(),
                                         (std::size_t{room} + 7) / 8);
    const auto wanted =
        static_cast<std::uint32_t>(std::min({share, 1.0 * limit_.usual, 1.0 * room - cycle.probes}));
    cycle.steps = lasting(cycle, wanted);
    return wanted;
  }

  const ProductMdp& product_;
  const Routes& routes_;
  RunLimit limit_;
  Stretches stretches_;
};

}  // namespace

CycleCoverage cover_cycles(const ProductMdp& product, const Routes& routes, const Paths& paths,
                           RunLimit limit) {
  if (routes.order.empty()) return {};
  const Indices<InputId> inputs = product.hypothesis.inputs();
  const bool affords_pairs = inputs.size() * inputs.size() * shortest_cycle <= 2 * steps_per_cycle_kind;
  std::vector<std::vector<InputId>> singles;
  std::vector<std::vector<InputId>> pairs;
  for (const InputId second : inputs) {
    singles.push_back({second});
    for (const InputId first : Indices<InputId>{0, affords_pairs ? std::size_t{second} : 0})
      pairs.push_back({first, second});
  }
  const Cover cover(product, routes, paths, limit);
  CycleCoverage coverage;
  coverage.input_steps = cover.add(singles, coverage.missing);
  coverage.pair_steps = cover.add(pairs, coverage.missing);
  std::ranges::stable_sort(coverage.missing, {}, [&](const Cycle& cycle) {
    return cycle.from != routes.order.front()       ? 3
           : cycle.word.size() > 1                  ? 1
           : cycle.probes > 0 || inputs.size() == 1 ? 0
                                                    : 2;
  });
  return coverage;
}

}  // namespace assay::blackbox
