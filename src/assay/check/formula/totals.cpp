#include "assay/check/formula/totals.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>

#include "assay/language/semantics/definitions.hpp"

namespace assay {
namespace {

/// Up to this many units, an amount that is off by a few roundings still comes to the right number.
constexpr double most_units = 0x1p44;
constexpr double rounding_share = 0x1p-49;

/// The least whole factor that makes `amount` whole but for rounding, by its continued fraction.
double denominator_of(double amount) {
  double before = 0;
  double denominator = 1;
  for (long double rest = amount; denominator <= most_units;) {
    const double scaled = amount * denominator;
    if (std::abs(scaled - std::round(scaled)) <= rounding_share * scaled) break;
    rest = 1 / (rest - std::floor(rest));
    before = std::exchange(denominator, static_cast<double>(std::floor(rest)) * denominator + before);
  }
  return denominator;
}

void require_known_amounts(const Compiled& compiled, const Model& model, const RewardTable& rewards) {
  const auto refuse = [&](const char* why) { throw InputError(compiled.node->operands[0]->where, why); };
  if (model.is_timed()) refuse("in continuous time, a bound may be on time but not on a reward");
  if (rewards.has_negative())
    refuse("a bound needs a total that never falls, but this reward can be negative");
  const std::optional<std::size_t> structure = reward_structure(compiled, model);
  if (structure && model.definitions && *structure < model.definitions->numbers.rewards.size() &&
      model.definitions->numbers.rewards[*structure].is_averaged) {
    refuse(
        "a bound needs to know what each step earns, but this dtmc has a state where it picks at random "
        "among "
        "commands with different rewards; make that pick a step of its own");
  }
}

}  // namespace

Totals::Totals(const Compiled& compiled, const Model& model)
    : automaton_(compiled.formula.automaton), rewards_(compiled, model) {
  require_known_amounts(compiled, model, rewards_);
  const Mdp& mdp = model.mdp;
  const TotalBound& bound = *compiled.total_bound;
  const double last = std::max(std::isfinite(bound.most) ? bound.most : bound.least, 0.0);
  boost::unordered_flat_set<double> distinct{last, std::max(bound.least, 0.0)};
  for (const StateId state : mdp.states()) {
    for (const ChoiceId choice : mdp.choices(state)) distinct.insert(rewards_.of_visit(state, choice));
  }
  std::vector<double> amounts(distinct.begin(), distinct.end());
  std::ranges::sort(amounts);
  ceiling_ = last > 0 ? 2 * last : 1;
  for (const double amount : amounts) {
    if (amount <= last && scale_ * ceiling_ <= most_units) scale_ *= denominator_of(amount * scale_);
  }
  // Amounts with no common unit, such as logarithms, are rounded to a tiny one.
  if (scale_ * ceiling_ > most_units) scale_ = std::ldexp(most_units, -std::ilogb(ceiling_) - 1);

  const std::int64_t strictness = bound.is_strict ? 1 : 0;
  if (bound.least >= 0) least_ = in_units(bound.least) + strictness;
  if (std::isfinite(bound.most)) most_ = bound.most < 0 ? -1 : in_units(bound.most) - strictness;
  for (const StateId state : mdp.states()) {
    for (const ChoiceId choice : mdp.choices(state)) {
      earned_.resize(mdp.first_transition[choice + 1], in_units(rewards_.of_visit(state, choice)));
    }
  }
}

std::int64_t Totals::in_units(double amount) const {
  // Only an amount beyond the bound can fall between two units, and it must stay beyond.
  const double units = std::min(amount, ceiling_) * scale_;
  return static_cast<std::int64_t>(std::ceil(units * (1 - 4 * rounding_share)));
}

std::uint32_t Totals::after(std::uint32_t memory, std::uint32_t transition, StateId standing,
                            std::optional<Letter> letter) {
  const auto [formula_state, total] = memories_[memory];
  const bool stands = transition == Product::no_transition;
  return read(formula_state, total + (stands ? in_units(rewards_.of_state(standing)) : earned_[transition]),
              letter);
}

std::uint32_t Totals::read(std::uint32_t formula_state, std::int64_t total, std::optional<Letter> letter) {
  constexpr Letter goal = 2;
  if (total > most_) letter = 0;
  if (letter) formula_state = automaton_.after(formula_state, total < least_ ? *letter & ~goal : *letter);
  if (most_ == INT64_MAX) total = std::min(total, least_);
  if (automaton_.states[formula_state].outlook != Automaton::Outlook::open) total = 0;
  const auto [known, is_new] = numbers_.try_emplace({formula_state, total}, memories_.size());
  if (is_new) memories_.push_back(known->first);
  return known->second;
}

}  // namespace assay
