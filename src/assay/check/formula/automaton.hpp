#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "assay/language/expression.hpp"

namespace assay {

/// Bit i says whether a formula's atom i holds.
using Letter = std::uint64_t;

/// A deterministic automaton for a path formula. It starts in state 0 and reads a letter in each state of a
/// path, the first included.
struct Automaton {
  enum class Outlook : std::uint8_t { open, holds, fails };

  struct Edge {
    Letter present = 0;
    Letter absent = 0;
    std::uint32_t to = 0;
  };

  struct State {
    std::vector<Edge> edges;  ///< One fits each letter; none once the outlook is not open.
    Outlook outlook = Outlook::open;
    std::uint64_t marks = 0;
  };

  /// A path meets it if it sees every mark of `recurring` again and again, and those of `passing` only
  /// finitely often.
  struct Condition {
    std::uint64_t recurring = 0;
    std::uint64_t passing = 0;

    bool is_met_by(std::uint64_t marks) const { return (marks & (recurring | passing)) == recurring; }
  };

  std::vector<State> states;
  /// A path that stays open for ever satisfies the formula if it meets one of `accepting`, and otherwise
  /// meets one of `rejecting`. A list is empty if no such path exists.
  std::vector<Condition> accepting;
  std::vector<Condition> rejecting;
  /// A path that is still open after this many steps counts as open for ever.
  std::optional<std::uint32_t> horizon;

  /// If there are any, they run side by side, and states have no edges: n goals would need 3^n. A state's
  /// number has a digit for each part, which counts that part's states but its last. When a part gets there,
  /// the whole goes to its own last state.
  std::vector<Automaton> parts;

  std::uint32_t after(std::uint32_t state, Letter letter) const {
    if (!parts.empty()) return after_in_parts(state, letter);
    for (const Edge& edge : states[state].edges) {
      if ((letter & (edge.present | edge.absent)) == edge.present) return edge.to;
    }
    return state;
  }

 private:
  std::uint32_t after_in_parts(std::uint32_t state, Letter letter) const;
};

/// For a conjunction, where `fatal` is `fails`, or a disjunction. Nothing unless the paths that stay open in
/// a part all go the same way, or if there would be too many states.
std::optional<Automaton> side_by_side(const std::vector<Automaton>& parts, Automaton::Outlook fatal);

/// The truth of an atom some steps ahead.
struct AtomAhead {
  std::size_t atom = 0;
  std::uint32_t steps = 0;

  bool operator==(const AtomAhead&) const = default;
};

/// `inner` reads one bit for each of `readings`. The result reads the atoms themselves, and holds them back
/// until those furthest ahead have come. Nothing if it would be too large.
std::optional<Automaton> behind_delay_lines(const Automaton& inner, std::span<const AtomAhead> readings,
                                            std::size_t atom_count);

/// `stay U goal` within some steps, or its negation. The atoms are `stay` and then `goal`.
struct PlainUntil {
  Steps steps;
  bool negated = false;
};

struct PathFormula {
  std::vector<Expr> atoms;  ///< State formulas.
  Automaton automaton;
  std::optional<PlainUntil> until;  ///< If that is all there is to it.
};

/// The formula of a P, E or A operator.
PathFormula probability_formula(const Expr& path);

/// The formula of an R operator, which must be co-safe. It holds no sooner than each X has had its step.
PathFormula reward_formula(const Expr& path);

enum class Timing { earliest, every_step_counts };

/// Any LTL formula, through Spot.
PathFormula translate(const Expr& path, Timing timing);

/// The most steps that a path can stay open, if there is a bound.
std::optional<std::uint32_t> steps_to_decide(const Automaton& automaton);

/// What becomes of a path that reads `letter` for ever from `state`, for at most `steps` more steps.
bool accepts_repeating(const Automaton& automaton, std::uint32_t state, Letter letter,
                       std::optional<std::uint32_t> steps);

}  // namespace assay
