#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <spot/misc/minato.hh>
#include <spot/twaalgos/sccinfo.hh>
#include <spot/twaalgos/translate.hh>
#include <tuple>

#include "assay/base/stopping.hpp"
#include "assay/check/formula/automaton.hpp"

namespace assay {
namespace {

/// A letter has 64 bits, and one is the tick's.
constexpr std::size_t max_atoms = 63;
/// Inside a larger formula, a bound is written out as that many X operators.
constexpr std::uint32_t max_written_steps = 1000;

/// Trials start at this delay. Delays of up to twice as many steps need none.
constexpr std::uint32_t first_trial_delay = 6;
/// Trials end this many steps short of the formula's own delay, so they take a fraction of its time.
constexpr std::uint32_t untried_delay = 3;
/// Spot takes a second or two for this many states.
constexpr unsigned max_trial_states = 30'000;
/// An automaton that grows by less for one more step of delay is not taken to grow exponentially.
constexpr double explosive_growth = 1.25;

constexpr std::size_t most_parts_at_once = 6;

using spot::formula;

/// Turns a path formula into Spot's, whose propositions are named by their atoms' numbers.
class Writer {
 public:
  /// Ranges of steps that begin after `delay_cap` are moved forward to begin there.
  explicit Writer(Timing timing, std::uint32_t delay_cap = UINT32_MAX)
      : timing_(timing), delay_cap_(delay_cap) {}

  /// Takes the delays out of X, F and G. Its propositions are named by their places in `readings`.
  static Writer looking_ahead() {
    Writer writer(Timing::earliest);
    writer.looks_ahead_ = true;
    return writer;
  }

  std::vector<Expr> atoms;
  std::vector<AtomAhead> readings;
  std::uint32_t longest_delay = 0;  ///< The greatest lower bound on steps that is no look ahead.

  /// In negation normal form, so that ticks are never negated.
  formula write(const Expr& path, bool negated) {
    if (path->type != Type::path) return literal(path, negated);
    const auto [known, is_new] = written_.try_emplace({path.get(), negated, ahead_});
    if (is_new) known->second = is_temporal(path->op) ? temporal(path, negated) : connective(path, negated);
    return known->second;
  }

  /// Holds in every state, but the automaton cannot know that, so it has to wait for the step.
  static formula tick() { return formula::ap(std::to_string(max_atoms)); }

 private:
  static formula all(bool negated, std::vector<formula> parts) {
    return negated ? formula::Or(std::move(parts)) : formula::And(std::move(parts));
  }
  static formula any(bool negated, std::vector<formula> parts) { return all(!negated, std::move(parts)); }

  formula literal(const Expr& atom, bool negated) {
    if (atom->op == Op::negation) return literal(atom->operands[0], !negated);
    if (atom->op == Op::literal) return (atom->value != 0) != negated ? formula::tt() : formula::ff();
    const auto [known, is_new] = numbers_.try_emplace(to_text(atom), atoms.size());
    if (is_new) atoms.push_back(atom);
    const AtomAhead reading{known->second, ahead_};
    const std::size_t place = std::ranges::find(readings, reading) - readings.begin();
    if (place == readings.size()) readings.push_back(reading);
    if (readings.size() > max_atoms) {
      throw InputError(atom->where, fmt::format("a path formula may have at most {} conditions", max_atoms));
    }
    const formula proposition = formula::ap(std::to_string(place));
    return negated ? formula::Not(proposition) : proposition;
  }

  formula connective(const Expr& path, bool negated) {
    const std::vector<Expr>& operands = path->operands;
    const auto choose = [&](const Expr& condition, const formula& then, const formula& otherwise) {
      return formula::Or(
          {formula::And({write(condition, false), then}), formula::And({write(condition, true), otherwise})});
    };
    switch (path->op) {
      case Op::negation:
        return write(operands[0], !negated);
      case Op::implies:
        return any(negated, {write(operands[0], !negated), write(operands[1], negated)});
      case Op::iff:
        return choose(operands[0], write(operands[1], negated), write(operands[1], !negated));
      case Op::conjunction:
      case Op::disjunction: {
        std::vector<formula> parts;
        parts.reserve(operands.size());
        for (const Expr& operand : operands) parts.push_back(write(operand, negated));
        return all(negated != (path->op == Op::disjunction), std::move(parts));
      }
      default:
        throw InputError(path->where, "path formulas can only be joined by !, &, |, => and <=>");
    }
  }

  formula temporal(const Expr& path, bool negated) {
    const Expr& left = path->operands.front();
    const Expr& right = path->operands.back();
    if (path->op == Op::next)
      return looks_ahead_ ? write_ahead(right, negated, 1) : next(write(right, negated));
    // The others are `stay U goal` or its negation, which has both negated.
    const bool is_until = path->op == Op::eventually || path->op == Op::until;
    const bool releases = is_until == negated;
    formula stay = releases ? formula::ff() : formula::tt();
    const bool only_waits = path->op == Op::eventually || path->op == Op::always;
    const std::uint32_t skipped = looks_ahead_ && only_waits ? path->steps().first : 0;
    formula goal = write_ahead(right, negated, skipped);
    if (path->op == Op::until || path->op == Op::release) stay = write(left, negated);
    if (path->op == Op::weak_until) {
      stay = any(negated, {write(left, !negated), goal});
      goal = any(negated, {write(left, negated), goal});
      if (path->steps().first == 0) stay = write(right, negated);
    }
    return until(path, stay, goal, releases, skipped);
  }

  formula write_ahead(const Expr& path, bool negated, std::uint32_t steps) {
    ahead_ += steps;
    formula written = write(path, negated);
    ahead_ -= steps;
    return written;
  }

  formula until(const Expr& path, const formula& stay, const formula& goal, bool releases,
                std::uint32_t skipped) {
    auto [first, last] = path->steps();
    longest_delay = std::max(longest_delay, first - skipped);
    const std::uint32_t excess = std::max(skipped, first - std::min(first, delay_cap_));
    first -= excess;
    if (last) *last -= excess;
    written_steps_ += last.value_or(first);
    if (written_steps_ > max_written_steps) {
      throw InputError(
          path->where,
          fmt::format("the step bounds of a formula with several temporal operators may add up to at most {}",
                      max_written_steps));
    }
    formula rest = last ? goal : releases ? formula::R(stay, goal) : formula::U(stay, goal);
    for (std::uint32_t step = last.value_or(first); step-- > 0;) {
      rest = all(releases, {stay, next(rest)});
      if (step >= first) rest = any(releases, {goal, rest});
    }
    return rest;
  }

  formula next(const formula& then) const {
    return formula::X(timing_ == Timing::earliest ? then : formula::And({tick(), then}));
  }

  Timing timing_;
  std::uint32_t delay_cap_;
  bool looks_ahead_ = false;
  std::uint32_t ahead_ = 0;
  std::size_t written_steps_ = 0;
  std::map<std::string, std::size_t> numbers_;
  std::map<std::tuple<const Expression*, bool, std::uint32_t>, formula> written_;
};

std::uint64_t bits_of(const spot::acc_cond::mark_t& marks) {
  std::uint64_t bits = 0;
  for (const unsigned mark : marks.sets()) bits |= std::uint64_t{1} << mark;
  return bits;
}

/// The acceptance condition as alternatives.
std::vector<Automaton::Condition> conditions_of(const spot::acc_cond::acc_code& code) {
  std::vector<Automaton::Condition> conditions;
  for (const auto& alternative : code.to_dnf().top_disjuncts()) {
    const auto [recurring, passing] = alternative.used_inf_fin_sets();
    if (!alternative.is_f()) conditions.push_back({bits_of(recurring), bits_of(passing)});
  }
  return conditions;
}

/// For one acceptance condition: where it can still be met, and whether a path that stays open can meet it.
struct Prospects {
  explicit Prospects(const spot::twa_graph_ptr& automaton) : components(automaton) {
    components.determine_unknown_acceptance();
  }

  bool is_possible(unsigned state) const { return components.is_useful_state(state); }
  bool can_stay(unsigned state) const { return components.is_accepting_scc(components.scc_of(state)); }

  spot::scc_info components;
};

std::vector<Automaton::Edge> edges_of(const spot::twa_graph_ptr& automaton, unsigned state,
                                      const std::vector<std::uint32_t>& number) {
  const bdd ticking = bdd_ithvar(automaton->register_ap(Writer::tick()));
  std::vector<Automaton::Edge> edges;
  for (const auto& edge : automaton->out(state)) {
    spot::minato_isop cubes(bdd_restrict(edge.cond, ticking));
    for (bdd cube = cubes.next(); cube != bddfalse; cube = cubes.next()) {
      Automaton::Edge& added = edges.emplace_back(0, 0, number[edge.dst]);
      while (cube != bddtrue) {
        const formula& proposition = automaton->get_dict()->bdd_map[bdd_var(cube)].f;
        const bool is_present = bdd_high(cube) != bddfalse;
        (is_present ? added.present : added.absent) |= Letter{1} << std::stoul(proposition.ap_name());
        cube = is_present ? bdd_high(cube) : bdd_low(cube);
      }
    }
  }
  return edges;
}

Automaton convert(const spot::twa_graph_ptr& positive) {
  const spot::twa_graph_ptr negative = spot::make_twa_graph(positive, {});
  negative->set_acceptance(positive->num_sets(), positive->get_acceptance().complement());
  const Prospects holding(positive);
  const Prospects failing(negative);
  std::vector<std::uint32_t> number(positive->num_states());
  for (unsigned state = 0; state < number.size(); ++state) number[state] = state;
  std::swap(number[0], number[positive->get_init_state_number()]);

  Automaton automaton{std::vector<Automaton::State>(number.size())};
  bool can_stay_and_hold = false;
  bool can_stay_and_fail = false;
  for (unsigned state = 0; state < number.size(); ++state) {
    Automaton::State& converted = automaton.states[number[state]];
    if (!holding.is_possible(state)) {
      converted.outlook = Automaton::Outlook::fails;
    } else if (!failing.is_possible(state)) {
      converted.outlook = Automaton::Outlook::holds;
    } else {
      converted.edges = edges_of(positive, state, number);
      converted.marks = bits_of(positive->out(state).begin()->acc);
      can_stay_and_hold = can_stay_and_hold || holding.can_stay(state);
      can_stay_and_fail = can_stay_and_fail || failing.can_stay(state);
    }
  }
  if (can_stay_and_hold) automaton.accepting = conditions_of(positive->get_acceptance());
  if (can_stay_and_fail) automaton.rejecting = conditions_of(negative->get_acceptance());
  return automaton;
}

spot::twa_graph_ptr deterministic_automaton(const formula& written) {
  spot::translator translator;
  translator.set_type(spot::postprocessor::Generic);
  translator.set_pref(spot::postprocessor::Deterministic | spot::postprocessor::Complete |
                      spot::postprocessor::SBAcc);
  translator.set_level(spot::postprocessor::Medium);
  return translator.run(written);
}

/// Spot's automaton is the smallest, and knows at once when parts contradict each other. But its edges triple
/// with each goal of `(F a) & (F b) & ...`, so many parts are translated one by one.
Automaton automaton_of(const formula& written) {
  const auto is_endless = [](formula part) {
    bool found = false;
    part.traverse([&](const formula& inner) {
      return found = found || inner.is(spot::op::U, spot::op::R) || inner.is(spot::op::F, spot::op::G);
    });
    return found;
  };
  std::size_t endless = 0;
  for (const formula& part : written) endless += is_endless(part) ? 1 : 0;
  if (written.is(spot::op::And, spot::op::Or) && endless > most_parts_at_once) {
    std::vector<Automaton> parts;
    for (const formula& part : written) parts.push_back(convert(deterministic_automaton(part)));
    const auto fatal = written.is(spot::op::And) ? Automaton::Outlook::fails : Automaton::Outlook::holds;
    if (std::optional<Automaton> whole = side_by_side(parts, fatal)) return *std::move(whole);
  }
  return convert(deterministic_automaton(written));
}

unsigned states_with_delay(const Expr& path, Timing timing, std::uint32_t delay) {
  stop_if_asked();
  return deterministic_automaton(Writer(timing, delay).write(path, false))->num_states();
}

/// `G (a => F[14,30] b)` must remember which of the last 14 steps had `a`, and a delay line does that far
/// faster than Spot. Nothing if the formula needs no such memory, or too much.
std::optional<Automaton> with_delay_lines(const Expr& path) {
  Writer writer = Writer::looking_ahead();
  const formula written = writer.write(path, false);
  const auto states = [&](std::uint32_t delay) { return states_with_delay(path, Timing::earliest, delay); };
  if (writer.longest_delay > first_trial_delay ||
      states(first_trial_delay) < explosive_growth * states(first_trial_delay - 1))
    return std::nullopt;
  return behind_delay_lines(automaton_of(written), writer.readings, writer.atoms.size());
}

/// Spot can be neither limited nor stopped on its way to a large automaton, so this watches it grow with the
/// delay, and refuses in time.
void try_shorter_delays(const Expr& path, Timing timing, std::uint32_t longest_delay) {
  unsigned before = 0;
  for (std::uint32_t delay = first_trial_delay; delay + untried_delay <= longest_delay; ++delay) {
    const unsigned states = states_with_delay(path, timing, delay);
    if (states < explosive_growth * before) return;
    if (states > max_trial_states) {
      throw std::runtime_error(
          fmt::format("its memory passes {} states even if its lower bounds on steps are cut to {}; "
                      "shorten them, or write F<=k for F[j,k]",
                      max_trial_states, delay));
    }
    before = states;
  }
}

}  // namespace

PathFormula translate(const Expr& path, Timing timing) {
  // Spot shares its formulas and decision diagrams across the whole process.
  static std::mutex spot_in_use;
  const std::scoped_lock lock(spot_in_use);
  Writer writer(timing);
  const formula written = writer.write(path, false);
  try {
    if (timing == Timing::earliest && writer.longest_delay > first_trial_delay + 1) {
      if (auto automaton = with_delay_lines(path)) return {std::move(writer.atoms), *std::move(automaton)};
    }
    if (writer.longest_delay > 2 * first_trial_delay) try_shorter_delays(path, timing, writer.longest_delay);
    return {std::move(writer.atoms), automaton_of(written)};
  } catch (const std::runtime_error& error) {
    throw InputError(path->where, fmt::format("this formula is too complex: {}", error.what()));
  }
}

}  // namespace assay
