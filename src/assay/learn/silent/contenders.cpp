#include "assay/learn/silent/contenders.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "assay/learn/influence.hpp"
#include "assay/learn/posterior/residuals.hpp"
#include "assay/learn/silent/routine.hpp"

namespace assay {
namespace {

constexpr double contending_precision = 1e-4;
constexpr std::size_t most_sequences = 4;
constexpr std::uint32_t longest_sequence = 64;
constexpr std::size_t most_steady_inputs = 6;
/// A routine contends if the graph puts its odds, or its reward, within this factor of the best.
constexpr double contending_odds = 12;
constexpr double contending_ratio = 1.5;
/// Beyond this, odds say little about how far apart two strategies are.
constexpr double surest_chance = 0.98;
/// Where no run played a strategy, the graph's error counts as this probability, or share of the reward.
constexpr double unplayed_error = 0.25;

Contender best_on(Hypothesis graph, const Query& query, const Alphabet& alphabet) {
  Objective objective = objective_on(graph, alphabet, query);
  Solution solution = solve(objective, contending_precision);
  const double modelled = property_value(objective, solution).middle();
  return {std::move(graph), std::move(objective), std::move(solution), modelled};
}

/// Sets what it earned, and returns the residual behind that.
Residual value_by_runs(Contender& contender, const Query& query, const RunStore& runs) {
  const Residual residual = residual_of(contender.graph, runs, contender.objective, contender.solution);
  contender.earned = contender.modelled + residual.mean;
  // A value of 0 or 1 has no variance, however few runs it rests on.
  const double blind = residual.run_share + residual.unplayed * unplayed_error;
  contender.error =
      std::hypot(std::sqrt(residual.variance), blind * (query.is_reward() ? contender.modelled : 1));
  return residual;
}

bool is_near(const Query& query, double value, double best) {
  const auto is_within = [](double factor, double one, double other) {
    return std::max(one, other) <= factor * std::min(one, other);
  };
  if (query.is_reward()) return is_within(contending_ratio, value, best);
  const auto odds = [&](double chance) {
    const double gain = std::min(sign_of(query) > 0 ? chance : 1 - chance, surest_chance);
    return gain / (1 - gain);
  };
  return is_within(contending_odds, odds(value), odds(best));
}

/// The sequences that were played most, which keeps the graph's earlier favourites in the race; each input
/// held throughout the silence; and the graph's usual input after each output.
std::vector<Routine> routines_for(const Query& query, std::span<const InputId> usual, const Silence& silence,
                                  const RunStore& runs) {
  std::vector<Routine> routines;
  const auto add = [&](Routine routine) {
    if (!std::ranges::contains(routines, routine)) routines.push_back(std::move(routine));
  };
  const auto add_steady = [&](InputId steady, bool in_silence) {
    Routine routine{.after_output = {usual.begin(), usual.end()}};
    for (const auto [input, is_silent] : std::views::zip(routine.after_output, silence.outputs)) {
      if (!input.exists() || (in_silence && is_silent)) input = steady;
    }
    add(std::move(routine));
  };
  const std::uint32_t longest = std::min(longest_sequence, query.steps_to_decide().value_or(UINT32_MAX));
  for (std::vector<InputId>& inputs : common_sequences(runs, most_sequences, longest))
    add(routine_of(std::move(inputs), usual.size()));
  for (const InputId input : silence.inputs | std::views::take(most_steady_inputs)) add_steady(input, true);
  add_steady(silence.inputs[0], false);
  return routines;
}

}  // namespace

double Race::trusted(const Query& query, double value) const {
  return doubt > 0 && sign_of(query) * (value - fallback) > 0 ? std::lerp(value, fallback, doubt) : value;
}

Race race_for(const Query& query, const Hypothesis& hypothesis, const Silence& silence, const RunStore& runs,
              const Alphabet& alphabet) {
  if (reads_states(query)) return {};
  Contender own = best_on(hypothesis, query, alphabet);
  const Influence found = influence(hypothesis, own.objective, own.solution);
  Race race{silence.steps_of(found.visits)};
  if (std::isinf(own.modelled) || race.silent == Silent::few) return {};
  const double strayed = value_by_runs(own, query, runs).strayed;
  race.contenders.push_back(std::move(own));
  if (race.silent == Silent::forking) return race;

  std::vector<Contender> routines;
  const std::vector<InputId> usual = usual_inputs(hypothesis, found.visits, alphabet.outputs.size());
  for (const Routine& routine : routines_for(query, usual, silence, runs))
    routines.push_back(best_on(keeping_to(routine, hypothesis), query, alphabet));
  const auto gain = [&](const Contender& routine) { return sign_of(query) * routine.modelled; };
  Contender& leading = *std::ranges::max_element(routines, {}, gain);
  race.fallback = leading.modelled;
  const Residual shown = value_by_runs(leading, query, runs);
  const double played = (1 - shown.unplayed) * (1 - shown.run_share);
  // A shortcut that every run left, while many played the routine, is most likely a few misplaced edges.
  if (std::isfinite(race.fallback)) race.doubt = std::pow(strayed * played, 2);
  const double best = race.trusted(query, race.contenders[0].modelled);
  for (Contender& routine : routines) {
    if (!is_near(query, routine.modelled, best)) continue;
    if (&routine != &leading) value_by_runs(routine, query, runs);
    race.contenders.push_back(std::move(routine));
  }
  return race;
}

double run_deviation(const Query& query, double value) {
  return query.is_reward() ? value / 2 : std::sqrt(std::max(value * (1 - value), 0.0));
}

}  // namespace assay
