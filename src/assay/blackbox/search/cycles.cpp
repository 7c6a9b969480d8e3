#include "assay/blackbox/search/cycles.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <set>

#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/search/closed_walks.hpp"
#include "assay/blackbox/search/streaks.hpp"

namespace assay::blackbox {
namespace {

/// Shorter cycles are among the sequences.
constexpr std::uint32_t shortest_cycle = 6;

std::uint32_t least_steps(std::size_t period) {
  return std::max<std::size_t>(shortest_cycle, 2 * period);
}

/// For how long each word was repeated from each state.
class Stretches {
 public:
  /// In the best run, and in the next best.
  struct Lengths {
    std::uint32_t first = 0;
    std::uint32_t second = 0;
    std::size_t run_of_first = SIZE_MAX;
  };

  Stretches(const ProductMdp& product, const Paths& paths) {
    std::vector<InputId> inputs;
    for (std::size_t run = 0; run < paths.size(); ++run) {
      inputs.clear();
      for (const Move& move : paths[run]) inputs.push_back(product.input[move.choice]);
      for (std::size_t period = 1; period <= longest_cycle && least_steps(period) <= inputs.size();
           ++period) {
        std::uint32_t steps = period;
        for (std::size_t at = inputs.size() - period; at-- > 0;) {
          steps = inputs[at] == inputs[at + period] ? steps + 1 : period;
          const StateId from = paths[run][at].from;
          // The round before it makes a longer stretch.
          const bool is_within = at >= period && paths[run][at - period].from == from;
          if (steps < least_steps(period)) continue;
          const std::span<const InputId> word = std::span(inputs).subspan(at, period);
          if (!is_within || !std::ranges::equal(word, std::span(inputs).subspan(at - period, period)))
            add(lengths_[key(from, word)], steps, run);
        }
      }
    }
  }

  Lengths of(const Cycle& cycle) const {
    const auto found = lengths_.find(key(cycle.from, cycle.word));
    return found == lengths_.end() ? Lengths() : found->second;
  }

 private:
  static void add(Lengths& lengths, std::uint32_t steps, std::size_t run) {
    if (run != lengths.run_of_first)
      lengths.second = std::max(lengths.second, std::min(steps, lengths.first));
    if (steps <= lengths.first) return;
    lengths.first = steps;
    lengths.run_of_first = run;
  }

  static std::uint64_t key(StateId state, std::span<const InputId> word) {
    std::uint64_t hash = state + 1;
    for (const InputId input : word) hash = hash * 0x9E3779B97F4A7C15ULL + input + 1;
    return hash;
  }

  boost::unordered_flat_map<std::uint64_t, Lengths> lengths_;
};

class Cover {
 public:
  Cover(const ProductMdp& product, const Routes& routes, const Paths& paths, RunLimit limit)
      : product_(product), routes_(routes), paths_(paths), limit_(limit), stretches_(product, paths) {}

  CycleCoverage run(std::size_t swarms) && {
    const Indices<InputId> inputs = product_.hypothesis.inputs();
    const bool affords_pairs = inputs.size() * inputs.size() * shortest_cycle <= 2 * steps_per_cycle_kind;
    Orbits singles;
    Orbits pairs;
    for (const InputId second : inputs) {
      add_orbits({second}, singles);
      for (const InputId first : Indices<InputId>{0, affords_pairs ? std::size_t{second} : 0})
        add_orbits({first, second}, pairs);
    }
    // Each input from the reset goes to the bound, whatever that costs.
    const std::uint32_t input_steps = add(singles.from_reset, limit_.usual);
    const std::uint32_t pair_steps = add(pairs.from_reset);
    add(singles.elsewhere);
    add_swarms(swarms);
    add(closed_walks(product_, routes_, affordable_runs(steps_per_cycle_kind)));
    add(pairs.elsewhere);
    missing_.insert_range(missing_.begin(), brief_);
    missing_.append_range(afterwards_);
    if (missing_.empty()) add_streaks();
    return {std::move(missing_), input_steps, pair_steps};
  }

 private:
  struct Orbits {
    std::vector<Cycle> from_reset;
    std::vector<Cycle> elsewhere;
  };

  /// More would each be too short to fill anything.
  std::size_t affordable_runs(double steps) const {
    return static_cast<std::size_t>(steps /
                                    std::clamp(limit_.usual, hidden_state_horizon, 2 * hidden_state_horizon));
  }

  /// Returns for how many steps all of them were repeated.
  std::uint32_t add(std::vector<Cycle> cycles, double least_share = 0) {
    const double share = steps_per_cycle_kind / static_cast<double>(std::max<std::size_t>(cycles.size(), 1));
    std::uint32_t repeated = 0;
    for (Cycle& cycle : cycles) {
      const std::uint32_t wanted = fit(cycle, std::max(share, least_share));
      const std::uint32_t least = least_steps(cycle.word.size());
      const Stretches::Lengths done = stretches_.of(cycle);
      if (cycle.steps == wanted && wanted >= least)
        repeated = std::min(repeated == 0 ? limit_.usual : repeated, std::max(done.first, 1U));
      if (cycle.steps >= least && done.first < cycle.steps) {
        missing_.push_back(cycle);
        // Most counters are small, and a brief run finds those at a fraction of the cost.
        if (cycle.steps >= 5 * hidden_state_horizon && done.first < hidden_state_horizon)
          brief_.emplace_back(cycle).steps = hidden_state_horizon;
      } else if (cycle.steps >= least && done.second < cycle.steps && cycle.probes > 1 &&
                 2 * cycle.steps <= share) {
        afterwards_.emplace_back(cycle).is_second = true;
      } else if (least_share > 0 && limit_.hard == limit_.usual) {
        // Where the probes took the place of the last steps, another run goes all the way.
        const Cycle whole{cycle.from, cycle.word, lasting(cycle, limit_.usual)};
        if (whole.steps >= least && done.first < whole.steps) afterwards_.push_back(whole);
      }
    }
    return repeated;
  }

  /// The first has all inputs. Each of the others lacks some, which may be what empties a counter.
  void add_swarms(std::size_t made) {
    const std::size_t inputs = product_.hypothesis.input_count;
    const double budget = steps_per_cycle_kind - limit_.usual;
    // One of two inputs is no swarm.
    const std::size_t parts = inputs > 2 ? std::min(inputs, affordable_runs(std::max(budget, 0.0))) : 0;
    for (std::size_t swarm = made; swarm <= parts && inputs > 1; ++swarm) {
      Cycle& cycle = missing_.emplace_back(routes_.order.front());
      for (const InputId input : product_.hypothesis.inputs()) {
        if (swarm == 0 || input % parts != swarm - 1) cycle.word.push_back(input);
      }
      cycle.is_swarm = true;
      cycle.steps = fit(cycle, swarm == 0 ? limit_.usual : budget / static_cast<double>(parts));
    }
  }

  void add_streaks() {
    for (const Streak& streak : open_streaks(product_, routes_, paths_)) {
      Cycle cycle{streak.state, {streak.input}};
      fit(cycle, limit_.usual);
      if (2 * (streak.longest + 1) <= cycle.steps) missing_.push_back(cycle);
    }
  }

  /// From the first state, and from one that leads into each orbit that the first does not come to.
  void add_orbits(const std::vector<InputId>& word, Orbits& orbits) const {
    const StateId first = routes_.order.front();
    orbits.from_reset.push_back({first, word});
    std::vector<StateId> walked_from(product_.mdp().state_count());
    for (const StateId origin : routes_.order) {
      if (walked_from[origin].exists() || (origin != first && routes_.to[origin].chance < least_reach))
        continue;
      StateId state = origin;
      while (state.exists() && !walked_from[state].exists()) {
        walked_from[state] = origin;
        for (const InputId input : word) state = likeliest_next(product_, routes_, state, input);
      }
      if (origin != first && state.exists() && walked_from[state] == origin)
        orbits.elsewhere.push_back({origin, word});
    }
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
    const std::size_t others =
        product_.hypothesis.input_count - std::set(cycle.word.begin(), cycle.word.end()).size();
    cycle.probes = std::min<std::size_t>(others, (std::size_t{room} + 7) / 8);
    const auto wanted =
        static_cast<std::uint32_t>(std::min({share, 1.0 * limit_.usual, 1.0 * room - cycle.probes}));
    cycle.steps = lasting(cycle, wanted);
    if (cycle.word.size() > 2 && !cycle.is_swarm) end_at_deepest(cycle);
    return wanted;
  }

  /// Most inputs mean nothing in the middle of a handshake.
  void end_at_deepest(Cycle& cycle) const {
    StateId state = cycle.from;
    std::uint32_t deepest = 0;
    std::uint32_t place = 0;
    for (std::uint32_t at = 0; at < cycle.word.size(); ++at) {
      if (product_.depth[state] > deepest) place = at;
      deepest = std::max(deepest, product_.depth[state]);
      state = likeliest_next(product_, routes_, state, cycle.word[at]);
    }
    if (cycle.steps >= place) cycle.steps -= (cycle.steps - place) % cycle.word.size();
  }

  const ProductMdp& product_;
  const Routes& routes_;
  const Paths& paths_;
  RunLimit limit_;
  Stretches stretches_;
  std::vector<Cycle> brief_;
  std::vector<Cycle> missing_;
  std::vector<Cycle> afterwards_;
};

}  // namespace

double CycleCoverage::missing_steps() const {
  double steps = 0;
  for (const Cycle& cycle : missing) steps += cycle.steps;
  return steps;
}

CycleCoverage cover_cycles(const ProductMdp& product, const Routes& routes, const Paths& paths,
                           RunLimit limit, std::size_t swarms) {
  return routes.order.empty() ? CycleCoverage() : Cover(product, routes, paths, limit).run(swarms);
}

}  // namespace assay::blackbox
