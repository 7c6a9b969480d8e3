#include "assay/blackbox/model/measured.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/model/classes.hpp"
#include "assay/check/output_reader.hpp"
#include "assay/language/built_in_labels.hpp"
#include "assay/language/property.hpp"
#include "assay/learn/lettered.hpp"
#include "assay/mdp/product.hpp"

namespace assay::blackbox {
namespace {

Objective without_totals(const Hypothesis& hypothesis, std::span<const Letter> letters,
                         const Alphabet& alphabet, const Query& query) {
  Compiled plain = query.compiled();
  plain.total_bound.reset();
  return objective_by_letters(hypothesis, alphabet, plain, letters, untried_for(query));
}

/// Remembers the total in units, until it is past `last`.
struct TotalSoFar : PlainAutomaton {
  const Objective& base;
  const Classes& classes;
  std::uint32_t last = 0;

  std::uint32_t after(std::uint32_t total, StateId state, std::uint32_t transition) const {
    const std::uint32_t edge = base.model_transition[transition];
    if (edge != Objective::no_transition) total += static_cast<std::uint32_t>(classes.amount[edge]);
    return total > last ? Deadline::missed : base.settled[state] ? 0 : total;
  }
  bool is_over(StateId state, std::uint32_t total) const {
    return base.settled[state] || total == Deadline::missed;
  }
};

/// Remembers which amount the last step measured.
struct LastAmount : PlainAutomaton {
  const Objective& base;
  const Classes& classes;
  std::vector<double> amounts{0};
  std::map<double, std::uint32_t> places{{0, 0}};

  std::uint32_t after(std::uint32_t /*memory*/, StateId /*state*/, std::uint32_t transition) {
    const std::uint32_t edge = base.model_transition[transition];
    if (edge == Objective::no_transition) return 0;
    const auto [known, is_new] = places.try_emplace(classes.amount[edge], amounts.size());
    if (is_new) amounts.push_back(known->first);
    return known->second;
  }
  bool is_over(StateId state, std::uint32_t /*memory*/) const { return base.settled[state]; }
};

/// `base` on the states of a product of its own, with the parts traced back to the hypothesis.
Objective lifted_to(const Product& lifted, const Objective& base) {
  Objective objective{{lifted.mdp, lifted.starts}, base.direction};
  objective.horizon = base.horizon;
  objective.must_settle = base.must_settle;
  objective.complemented = base.complemented;
  for (const StateId below : lifted.model_state) {
    objective.model_state.push_back(base.model_state[below]);
    objective.memory.push_back(base.memory[below]);
    objective.settled.push_back(base.settled[below]);
    objective.payoff.push_back(base.payoff[below]);
  }
  for (const ChoiceId below : lifted.model_choice) {
    objective.model_choice.push_back(below.exists() ? base.model_choice[below] : below);
    if (!base.reward.empty()) objective.reward.push_back(below.exists() ? base.reward[below] : 0);
  }
  for (const std::uint32_t below : lifted.model_transition)
    objective.model_transition.push_back(below == Objective::no_transition ? below
                                                                           : base.model_transition[below]);
  return objective;
}

Objective earning_amounts(const Objective& base, const Classes& classes, const Query& query) {
  LastAmount automaton{{}, base, classes};
  const Product lifted = product_of(base.mdp, base.starts, automaton);
  Objective objective = lifted_to(lifted, base);
  const bool adds_up = query.compiled().kind != Compiled::Kind::instantaneous;
  for (const StateId state : lifted.mdp.states()) {
    const double amount = automaton.amounts[lifted.memory[state]];
    if (objective.settled[state] || objective.horizon) objective.payoff[state] += amount;
    if (objective.settled[state] || !adds_up) continue;
    for (const ChoiceId choice : lifted.mdp.choices(state)) objective.reward[choice] += amount;
  }
  return objective;
}

RefinedHypothesis traced(ProductMdp product, const Classes& classes, const RunStore& runs) {
  RefinedHypothesis model{std::move(product)};
  model.paths = Paths(model.product, runs, classes.at_position);
  return model;
}

RefinedHypothesis rounded_by(Rounding rounding, const Classes& classes, const RunStore& runs,
                             const Alphabet& alphabet, const Query& query) {
  const TotalBound& bound = *query.compiled().total_bound;
  const Objective base = without_totals(classes.hypothesis, classes.letter, alphabet, query);
  TotalSoFar automaton{{}, base, classes, rounding.levels - (bound.is_strict ? 1 : 0)};
  const Product lifted = product_of(base.mdp, base.starts, automaton);
  Objective objective = lifted_to(lifted, base);
  for (const StateId state : lifted.mdp.states()) {
    if (lifted.memory[state] != Deadline::missed) continue;
    objective.settled[state] = true;
    objective.payoff[state] = query.compiled().formula.until->negated != objective.complemented ? 1 : 0;
  }
  ProductMdp product(classes.hypothesis, alphabet, query, std::move(objective));
  product.deadline = {*find_measure(alphabet.measures, bound.name), rounding.unit, rounding.levels,
                      lifted.memory};
  // The sinks were added since.
  product.deadline->total.resize(product.mdp().state_count());
  return traced(std::move(product), classes, runs);
}

/// Whole amounts need no rounding. Others get a unit that is a small part of a usual amount.
double levels_for(const Readings& readings, double bound) {
  constexpr double largest_whole = 1e15;
  const auto is_whole = [](double number) { return number == std::floor(number) && number < largest_whole; };
  std::int64_t divisor = is_whole(bound) ? static_cast<std::int64_t>(bound) : 0;
  double sum = 0;
  double count = 0;
  for (const double amount : readings.amount) {
    if (amount <= 0 || amount > bound) continue;
    divisor = divisor > 0 && is_whole(amount) ? std::gcd(divisor, static_cast<std::int64_t>(amount)) : 0;
    sum += amount;
    ++count;
  }
  const double fine = count > 0 ? std::ceil(levels_per_amount * bound * count / sum) : levels_per_amount;
  const double exact = divisor > 0 ? bound / static_cast<double>(divisor) : HUGE_VAL;
  return std::min(exact <= 2 * fine ? exact : fine, most_levels);
}

/// The true value lies between those of the totals rounded up and rounded down. The result is the one that
/// is less in favour of its own verdict.
RefinedHypothesis under_deadline(const Hypothesis& hypothesis, const Readings& readings, const RunStore& runs,
                                 const Alphabet& alphabet, const Query& query) {
  const double bound = query.compiled().total_bound->most;
  const auto rounding = [&](double levels, bool is_upwards) {
    return Rounding{bound / levels, static_cast<std::uint32_t>(levels), is_upwards};
  };
  double levels = levels_for(readings, bound);
  Classes upwards(hypothesis, readings, rounding(levels, true));
  while (levels > levels_per_amount &&
         levels * static_cast<double>(upwards.amount.size()) > most_deadline_transitions) {
    levels = std::ceil(levels * 2 / 3);
    upwards = Classes(hypothesis, readings, rounding(levels, true));
  }
  const Rounding down = rounding(levels, false);
  RefinedHypothesis high = rounded_by(rounding(levels, true), upwards, runs, alphabet, query);
  RefinedHypothesis low = rounded_by(down, Classes(hypothesis, readings, down), runs, alphabet, query);
  if (low.product.best_gain > high.product.best_gain) std::swap(low, high);
  const double spread = high.product.best_gain - low.product.best_gain;
  const bool crosses = low.product.crosses();
  RefinedHypothesis model = std::move(crosses ? low : high);
  model.rounding = crosses ? Bounds{0, spread} : Bounds{-spread, 0};
  // A total that can fall again would need levels without end.
  model.is_blurred = model.product.crosses() != crosses || std::ranges::min(readings.amount) < 0 ||
                     amounts_tell_states(hypothesis, readings, runs);
  return model;
}

/// A search cannot steer by measurements. So where they may decide the formula, it covers all the states.
ProductMdp for_search(const Hypothesis& hypothesis, const Alphabet& alphabet, const Query& query) {
  if (tests_measures(query, alphabet)) {
    const auto steps = query.steps_to_decide();
    const std::string text = fmt::format("Rmax<=1 [ C{} ]", steps ? fmt::format("<={}", *steps) : "");
    return {hypothesis, alphabet, Query(parse_property(text), RewardRules({"0"}))};
  }
  OutputReader reader(query.compiled(), nullptr, alphabet.measures);
  std::vector<Letter> letters;
  for (const auto* edges : {&hypothesis.starts, &hypothesis.edges}) {
    for (const Hypothesis::Edge& edge : *edges)
      letters.push_back(reader.reset(alphabet.outputs[edge.output]).letter);
  }
  return {hypothesis, alphabet, query, without_totals(hypothesis, letters, alphabet, query)};
}

}  // namespace

void require_measurable(const Query& query, const Alphabet& alphabet) {
  const auto refuse = [&](std::string_view what) {
    throw InputError(fmt::format(
        "{} cannot be verified over all strategies, as it has {}. Say how inputs are picked, as in "
        "[[--workload uniform]].",
        query.text(), what));
  };
  const Compiled& compiled = query.compiled();
  if (const std::optional<TotalBound>& bound = compiled.total_bound) {
    if (compiled.is_reward()) refuse("a reward up to a time");
    if (!find_measure(alphabet.measures, bound->name)) refuse("a bound on a total that is no measurement");
    if (!bound->is_reached_by(0) || !(bound->most > 0 && std::isfinite(bound->most)))
      refuse("a bound on a total other than a deadline above 0");
  }
  if (!reads_measures(query, alphabet)) return;
  if (std::ranges::any_of(query.labels(), is_built_in_label)) refuse("a built-in label beside measurements");
  const Automaton& automaton = compiled.formula.automaton;
  if (!automaton.horizon && !automaton.accepting.empty() && !automaton.rejecting.empty())
    refuse("measurements in a formula on what recurs for ever");
  if (!query.is_reward()) return;
  for (const std::size_t place : query.rewards().among(alphabet.measures)) {
    const Measure& measure = alphabet.measures[place];
    if (!std::isfinite(measure.high - measure.low)) {
      throw InputError(fmt::format(
          "a verdict on the mean of {0} needs its range, as in [[--measure {0}=0..1000]]", measure.name));
    }
    if (measure.low < 0 && !automaton.horizon && compiled.kind == Compiled::Kind::cumulative)
      refuse("a total without end whose terms may be negative");
  }
}

RefinedHypothesis solve_measured(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet,
                                 const Query& query) {
  const Readings readings(hypothesis, runs, alphabet, query);
  RefinedHypothesis model = [&] {
    if (query.compiled().total_bound) return under_deadline(hypothesis, readings, runs, alphabet, query);
    const Classes classes(hypothesis, readings);
    Objective objective = without_totals(classes.hypothesis, classes.letter, alphabet, query);
    if (query.is_reward()) objective = earning_amounts(objective, classes, query);
    return traced({classes.hypothesis, alphabet, query, std::move(objective)}, classes, runs);
  }();
  // The product reads the last letter again at a dead end, but no measurement is reported there.
  model.is_blurred = model.is_blurred ||
                     (readings.ends_on_measurement && std::ranges::contains(model.product.is_dead_end, true));
  model.unmeasured = std::make_unique<RefinedHypothesis>(for_search(hypothesis, alphabet, query));
  model.unmeasured->paths = Paths(model.unmeasured->product, runs);
  return model;
}

Strategy deadline_strategy(const ProductMdp& product, const Alphabet& alphabet, const Solution& policy) {
  const Deadline& deadline = *product.deadline;
  const Hypothesis& hypothesis = product.hypothesis;
  const Objective& objective = product.objective;
  // A memory for each state of the hypothesis, and one that ends the run.
  const MemoryId end(hypothesis.state_count);
  Strategy strategy{.alphabet = alphabet,
                    .memories = std::vector<Strategy::Memory>(hypothesis.state_count + 1),
                    .start = std::vector<MemoryId>(alphabet.outputs.size()),
                    .tick = deadline.unit};
  std::swap(strategy.alphabet.measures.front(), strategy.alphabet.measures[deadline.measure]);

  struct Outcomes {
    StateId to;
    bool may_go_on = false;
    bool may_decide = false;
  };
  std::vector<std::map<std::uint32_t, InputId>> inputs(hypothesis.state_count);
  std::vector<std::map<Step, Outcomes>> edges(hypothesis.state_count);
  for (const StateId state : product.mdp().states()) {
    if (objective.settled[state]) continue;
    const StateId own = objective.model_state[state];
    const InputId input = product.input[policy.best[state]];
    inputs[own][deadline.total[state]] = input.exists() ? input : InputId(0);
    for (const std::size_t at : product.mdp().transitions(policy.best[state])) {
      const Hypothesis::Edge* const edge = product.edge(at);
      if (edge == nullptr) continue;
      const StateId target = product.mdp().target[at];
      Outcomes& outcomes = edges[own].try_emplace({input, edge->output}, edge->to).first->second;
      outcomes.may_go_on = outcomes.may_go_on || !objective.settled[target];
      // After a missed deadline it is the clock that ends the run.
      outcomes.may_decide =
          outcomes.may_decide || (objective.settled[target] && deadline.total[target] != Deadline::missed);
    }
  }
  for (const StateId own : hypothesis.states()) {
    Strategy::Memory& memory = strategy.memories[own];
    for (const auto& [total, input] : inputs[own]) {
      if (memory.rules.empty() || memory.rules.back().inputs.front() != input)
        memory.rules.push_back({memory.rules.empty() ? 0 : total, {input}});
    }
    if (!memory.rules.empty()) memory.rules.push_back({deadline.levels + 1});
    for (const auto& [step, outcomes] : edges[own])
      memory.edges.push_back(
          {step, outcomes.may_decide && !outcomes.may_go_on ? end : MemoryId(outcomes.to)});
  }
  for (const Hypothesis::Edge& start : hypothesis.starts) strategy.start[start.output] = MemoryId(start.to);
  return strategy;
}

}  // namespace assay::blackbox
