#include "assay/check/formula/automaton.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/mdp/graph.hpp"

namespace assay {
namespace {

/// The automaton counts the steps up to a lower bound in its states.
constexpr std::uint32_t max_first_step = 1'000'000;

constexpr Letter stay = 1;
constexpr Letter goal = 2;

Automaton until_automaton(const PlainUntil& until) {
  using enum Automaton::Outlook;
  const std::uint32_t waiting = until.steps.first;
  const std::uint32_t reached = waiting + 1;
  const std::uint32_t missed = waiting + 2;
  const bool is_instant = until.steps.last == until.steps.first;
  Automaton automaton;
  for (std::uint32_t step = 0; step < waiting; ++step) {
    automaton.states.push_back({{{stay, 0, step + 1}, {0, stay, missed}}});
  }
  automaton.states.push_back(
      {{{goal, 0, reached}, {stay, goal, is_instant ? missed : waiting}, {0, 0, missed}}});
  automaton.states.push_back({.outlook = until.negated ? fails : holds});
  automaton.states.push_back({.outlook = until.negated ? holds : fails});
  (until.negated && !is_instant ? automaton.accepting : automaton.rejecting).emplace_back();
  if (!is_instant) automaton.horizon = until.steps.last;
  return automaton;
}

/// Recognises one temporal operator on state formulas, under any number of negations.
std::optional<PathFormula> as_until(Expr path) {
  bool negated = false;
  for (; path->op == Op::negation && path->type == Type::path; negated = !negated) path = path->operands[0];
  const Expr always = make_literal(Type::boolean, 1, path->where);
  const auto formula = [&](Expr stays, Expr reaches, Steps steps, bool negates) {
    if (steps.first > max_first_step) {
      throw InputError(path->where, fmt::format("a lower bound on steps may be at most {}", max_first_step));
    }
    const PlainUntil until{steps, negated != negates};
    return PathFormula{{std::move(stays), std::move(reaches)}, until_automaton(until), until};
  };
  if (path->type != Type::path) return formula(always, path, {0, 0}, false);
  if (!is_temporal(path->op)) return std::nullopt;
  const Expr& left = path->operands.front();
  const Expr& right = path->operands.back();
  if (left->type == Type::path || right->type == Type::path) return std::nullopt;

  const auto negation = [](const Expr& one) {
    return make_expression(Op::negation, {one}, one->where, Type::boolean);
  };
  const auto unless_right = [&](const Expr& one) {
    return make_expression(Op::conjunction, {negation(right), one}, one->where, Type::boolean);
  };
  switch (path->op) {
    case Op::next:
      return formula(always, right, {1, 1}, false);
    case Op::eventually:
      return formula(always, right, path->steps(), false);
    case Op::always:
      return formula(always, negation(right), path->steps(), true);
    case Op::until:
      return formula(left, right, path->steps(), false);
    case Op::weak_until:
      return formula(unless_right(left), unless_right(negation(left)), path->steps(), true);
    default:
      return formula(negation(left), negation(right), path->steps(), true);
  }
}

/// Whether only X, F and U, and bounded operators, are left once negations are pushed inwards.
bool is_co_safe(const Expr& path, bool negated) {
  if (path->type != Type::path) return true;
  const auto operands_are = [&](bool negation) {
    return std::ranges::all_of(path->operands, [&](const Expr& part) { return is_co_safe(part, negation); });
  };
  switch (path->op) {
    case Op::negation:
      return operands_are(!negated);
    case Op::conjunction:
    case Op::disjunction:
    case Op::next:
      return operands_are(negated);
    case Op::implies:
      return is_co_safe(path->operands[0], !negated) && is_co_safe(path->operands[1], negated);
    case Op::eventually:
    case Op::until:
      return (!negated || path->steps().last) && operands_are(negated);
    case Op::always:
    case Op::weak_until:
    case Op::release:
      return (negated || path->steps().last) && operands_are(negated);
    default:
      return steps_to_decide(translate(path, Timing::earliest).automaton).has_value();
  }
}

}  // namespace

PathFormula probability_formula(const Expr& path) {
  std::optional<PathFormula> simple = as_until(path);
  return simple ? *std::move(simple) : translate(path, Timing::earliest);
}

PathFormula reward_formula(const Expr& path) {
  if (!is_co_safe(path, false)) {
    throw InputError(path->where,
                     "a reward needs a formula that is fulfilled after finitely many steps (co-safe): "
                     "use X, F and U, but no G, W or R without a bound");
  }
  std::optional<PathFormula> simple = as_until(path);
  if (simple && !simple->until->negated && !simple->until->steps.is_bounded()) return *std::move(simple);
  return translate(path, Timing::every_step_counts);
}

std::optional<std::uint32_t> steps_to_decide(const Automaton& automaton) {
  if (automaton.horizon) return automaton.horizon;
  if (!automaton.parts.empty()) {
    std::uint32_t most = 0;
    for (const Automaton& part : automaton.parts) {
      const std::optional<std::uint32_t> steps = steps_to_decide(part);
      if (!steps) return std::nullopt;
      most = std::max(most, *steps);
    }
    return most;
  }
  Mdp graph;
  StateSet is_open;
  for (const Automaton::State& state : automaton.states) {
    for (const Automaton::Edge& edge : state.edges) graph.add_transition(StateId(edge.to), 1);
    graph.end_choice();
    graph.end_state();
    is_open.push_back(state.outlook == Automaton::Outlook::open);
  }
  const Components components = strong_components(graph, is_open);
  if (components.count() != components.states.size()) return std::nullopt;
  std::vector<std::uint32_t> letters(graph.state_count());
  for (const StateId state : components.states) {
    for (const Automaton::Edge& edge : automaton.states[state].edges) {
      if (edge.to == state) return std::nullopt;
      letters[state] = std::max(letters[state], letters[edge.to] + 1);
    }
  }
  return std::max(letters[0], 1U) - 1;
}

bool accepts_repeating(const Automaton& automaton, std::uint32_t state, Letter letter,
                       std::optional<std::uint32_t> steps) {
  std::size_t size = automaton.parts.empty() ? automaton.states.size() : 0;
  for (const Automaton& part : automaton.parts) size = std::max(size, part.states.size());
  for (std::size_t step = 0; step < std::min<std::size_t>(size, steps.value_or(size)); ++step) {
    state = automaton.after(state, letter);
  }
  if (automaton.states[state].outlook != Automaton::Outlook::open) {
    return automaton.states[state].outlook == Automaton::Outlook::holds;
  }
  std::uint64_t marks = 0;
  for (std::size_t step = 0; step < size; ++step) {
    state = automaton.after(state, letter);
    marks |= automaton.states[state].marks;
  }
  return std::ranges::any_of(automaton.accepting,
                             [&](const auto& condition) { return condition.is_met_by(marks); });
}

}  // namespace assay
