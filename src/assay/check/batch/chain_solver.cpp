#include "assay/check/batch/chain_solver.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <map>

#include "assay/check/batch/lanes.hpp"
#include "assay/check/batch/sound_lanes.hpp"
#include "assay/check/operators.hpp"
#include "assay/mdp/transient/poisson.hpp"

namespace assay {
namespace {

/// Beyond this many ticks the single solver is faster, as it can skip most of them.
constexpr double most_ticks_in_lanes = 20'000;
/// A point is uniformised at the next of this many rates for each doubling. So lanes can share their weights,
/// and yet no point depends on another.
constexpr double rates_per_doubling = 8;
/// The chance to stay put is a difference, which keeps its digits if the ticks are this much too fast.
constexpr double tick_margin = 1 + 1.0 / 64;
constexpr std::size_t roundings_of_staying = 3 * 64;
/// The chance of more ticks than are summed, as a share of the precision: at first, and for tiny values.
constexpr std::array neglected_shares{1e-5, 1e-20, 1e-250};

/// Recurrent states are weighed by their rates, and the others by their probabilities.
Schedule long_run_schedule(const ParametricModel& model, const Application& application, Entries& entries) {
  const Mdp& mdp = model.model.mdp;
  const Components components = strong_components(mdp, StateSet(mdp.state_count(), true));
  Reduced equations{.first_of_component = components.first,
                    .payoff = std::vector<double>(mdp.state_count()),
                    .reward = std::vector<double>(mdp.state_count()),
                    .starts = model.model.starts,
                    .is_recurrent = std::vector(components.count(), true)};
  for (const StateId state : mdp.states()) {
    for (const std::size_t transition : mdp.transitions(ChoiceId(state))) {
      if (components.of_state[mdp.target[transition]] != components.of_state[state])
        equations.is_recurrent[components.of_state[state]] = false;
    }
  }
  for (const StateId state : mdp.states()) {
    const bool recurs = equations.is_recurrent[components.of_state[state]];
    const std::vector<FunctionId>& weights =
        recurs && model.model.is_timed() ? model.rate : model.probability;
    for (const bool loops : {false, true}) {
      if (loops) equations.first_loop.push_back(equations.mdp.transition_count());
      for (const std::size_t transition : mdp.transitions(ChoiceId(state))) {
        if ((mdp.target[transition] == state) != loops) continue;
        equations.mdp.add_transition(mdp.target[transition], mdp.probability[transition]);
        equations.entry.push_back(weights[transition]);
      }
    }
    equations.mdp.end_choice();
    equations.mdp.end_state();
    const bool is_reward = application.compiled.is_reward();
    const bool counts = recurs && !is_reward && application.labelling.atoms[0][state];
    equations.reward_entry.push_back(recurs && is_reward ? entries.earning_rate(state)
                                                         : entries.constant(counts ? 1 : 0));
  }
  return make_schedule(reordered(equations, components.states));
}

std::vector<StateId> states_in(const StateSet& set) {
  std::vector<StateId> states;
  for (const StateId state : Indices<StateId>{0, set.size()}) {
    if (set[state]) states.push_back(state);
  }
  return states;
}

Uniformised uniformised(const ParametricModel& model, const Application& application, Entries& entries) {
  const Compiled& compiled = application.compiled;
  const TotalBound& bound = *compiled.total_bound;
  Uniformised chain{.mdp = model.model.mdp,
                    .start = model.model.starts.front().state,
                    .rate = {model.rate.begin(), model.rate.end()},
                    .exit_rate = {model.exit_rate.begin(), model.exit_rate.end()}};
  if (compiled.is_reward()) {
    const bool adds_up = compiled.kind == Compiled::Kind::cumulative;
    for (const StateId state : chain.mdp.states()) {
      chain.payoff.push_back(adds_up ? entries.constant(0) : entries.of_state(state));
      if (adds_up) chain.earning.push_back(entries.earning_rate(state));
    }
    chain.phases = {{bound.most, states_in(StateSet(chain.mdp.state_count(), true))}};
    return chain;
  }
  const Problem problem = until_problem(application, Event::holding);
  for (const double payoff : problem.payoff) chain.payoff.push_back(entries.constant(payoff));
  const double start = std::max(bound.least, 0.0);
  chain.phases = {{bound.most - start, states_in(complement(problem.settled))}};
  if (start > 0) chain.phases.push_back({start, states_in(application.labelling.atoms[0])});
  chain.lost = problem.endless;
  return chain;
}

/// The time-bounded values of one batch.
class TimedBatch {
 public:
  TimedBatch(const Uniformised& chain, std::span<const double> tables, std::size_t entry_count,
             const BatchOptions& options)
      : chain_(chain),
        tables_(tables),
        entry_count_(entry_count),
        options_(options),
        sums_(tables.size() / entry_count),
        results_(sums_.size(), {0, infinity}),
        payoffs_(distinct_entries(chain.payoff)),
        earnings_(distinct_entries(chain.earning)) {
    for (const Uniformised::Phase& phase : chain.phases) duration_ += phase.duration;
    for (const StateId state : chain.mdp.states())
      widest_ = std::max(widest_, chain.mdp.transitions(ChoiceId(state)).size());
  }

  std::vector<Bounds> run(BatchEffort& effort) && {
    for (auto& [rate, points] : points_by_rate()) {
      for (const double share : neglected_shares) {
        if (!points.empty()) solve(points, rate, share * options_.precision, effort);
        std::erase_if(points, [&](std::size_t one) { return is_precise(results_[one], options_.precision); });
      }
    }
    return std::move(results_);
  }

 private:
  double greatest(std::span<const std::uint32_t> entries, std::size_t point) const {
    double most = 0;
    for (const std::uint32_t entry : entries) most = std::max(most, tables_[point * entry_count_ + entry]);
    return most;
  }

  std::map<double, std::vector<std::size_t>> points_by_rate() const {
    std::vector<std::uint32_t> exits;
    for (const Uniformised::Phase& phase : chain_.phases) {
      for (const StateId state : phase.open) exits.push_back(chain_.exit_rate[state]);
    }
    exits = distinct_entries(exits);
    std::map<double, std::vector<std::size_t>> points;
    for (std::size_t point = 0; point < sums_.size(); ++point) {
      const double least = std::max(tick_margin * greatest(exits, point), 1 / duration_);
      const double rate = std::exp2(std::ceil(rates_per_doubling * std::log2(least)) / rates_per_doubling);
      if (rate * duration_ <= most_ticks_in_lanes) points[rate].push_back(point);
    }
    return points;
  }

  void solve(std::span<const std::size_t> points, double rate, double neglected, BatchEffort& effort) {
    std::vector<std::vector<double>> weights;
    std::size_t ticks = 0;
    for (const Uniformised::Phase& phase : chain_.phases) {
      const Poisson poisson(rate * phase.duration);
      std::vector<double>& chances = weights.emplace_back(1, poisson.exactly(0));
      // One more than the tail asks for, as what is earned grows with the number of ticks.
      while (chances.size() < 2 || poisson.more_than(chances.size() - 2) > neglected)
        chances.push_back(poisson.exactly(chances.size()));
      ticks += chances.size();
    }
    std::atomic<std::size_t> operations = 0;
    solve_in_parts(points.size(), ticks * chain_.mdp.transition_count(), options_,
                   [&](std::size_t first, std::size_t count) {
                     operations +=
                         uniformise_in_lanes({chain_, tables_, entry_count_, points.subspan(first, count),
                                              rate, weights, options_.use_lanes, sums_});
                   });
    effort.operations += operations;
    const double rounding = static_cast<double>(ticks) * rounding_error(roundings_of_staying + 2 * widest_);
    for (const std::size_t point : points) {
      const double top =
          std::max(greatest(payoffs_, point), chain_.lost) + duration_ * greatest(earnings_, point);
      const double beyond = static_cast<double>(weights.size()) * neglected * top + least_value;
      results_[point] = {sums_[point] * (1 - rounding), (sums_[point] + beyond) * (1 + rounding)};
    }
  }

  const Uniformised& chain_;
  std::span<const double> tables_;
  std::size_t entry_count_;
  const BatchOptions& options_;
  std::vector<double> sums_;
  std::vector<Bounds> results_;
  std::vector<std::uint32_t> payoffs_;
  std::vector<std::uint32_t> earnings_;
  double duration_ = 0;
  std::size_t widest_ = 0;
};

}  // namespace

std::optional<ChainSolver> ChainSolver::prepare(const ParametricModel& model, const Compiled& compiled,
                                                Entries& entries) {
  // Under a workload, a Markov automaton is a chain that still has states which take no time.
  if (!model.model.is_chain || std::ranges::contains(model.model.exit_rate, 0)) return std::nullopt;
  const Application application = apply_operator(compiled, model.model, Untried::ignored);
  if (compiled.is_long_run()) {
    Schedule schedule = long_run_schedule(model, application, entries);
    for (std::size_t index = 0; index < schedule.method.size(); ++index) {
      if (schedule.equations.is_recurrent[index] && schedule.method[index] != Schedule::Method::cycle)
        return std::nullopt;
    }
    return ChainSolver(std::move(schedule));
  }
  const TotalBound& bound = *compiled.total_bound;
  if (!std::isfinite(bound.most) || bound.most <= 0 || bound.most < bound.least) return std::nullopt;
  return ChainSolver(uniformised(model, application, entries));
}

std::vector<Bounds> ChainSolver::solve(std::span<const double> tables, std::size_t entry_count,
                                       const BatchOptions& options, BatchEffort& effort) const {
  const Schedule* schedule = std::get_if<Schedule>(&plan_);
  if (schedule != nullptr) return solve_soundly(*schedule, tables, entry_count, options, effort);
  return TimedBatch(std::get<Uniformised>(plan_), tables, entry_count, options).run(effort);
}

}  // namespace assay
