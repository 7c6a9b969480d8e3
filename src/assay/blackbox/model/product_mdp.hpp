#pragma once

#include <optional>
#include <span>
#include <vector>

#include "assay/blackbox/gain_scale.hpp"
#include "assay/learn/hypothesis.hpp"
#include "assay/mdp/induction.hpp"
#include "assay/model/run_store.hpp"

namespace assay::blackbox {

/// What a product knows of a total that has a bound.
struct Deadline {
  static constexpr std::uint32_t missed = UINT32_MAX;

  std::size_t measure = 0;
  double unit = 1;
  std::uint32_t levels = 0;          ///< The bound, in units.
  std::vector<std::uint32_t> total;  ///< By state, in units.
};

/// So that no strategy gains by an untried input.
inline Untried untried_for(const Query& query) {
  return query.direction() == Direction::maximum ? Untried::lowest : Untried::highest;
}

/// A hypothesis times the automaton of a threshold query, solved, and with its values as gains.
struct ProductMdp {
  ProductMdp(const Hypothesis& learned, const Alphabet& alphabet, const Query& query);
  /// With an objective on that hypothesis. A row may then have several edges with one output.
  ProductMdp(Hypothesis learned, const Alphabet& alphabet, const Query& query, Objective on_learned);

  Hypothesis hypothesis;
  GainScale scale;
  /// An untried input leads to a settled state that gains least, as `sink` does. A death leads to one that is
  /// the worst for the requirement.
  Objective objective;
  StateId sink;
  /// Finite stand-ins for `scale.range()`: what an outcome that was never seen is taken to be worth.
  Bounds range;
  std::vector<double> reward;  ///< By choice, as a gain.
  std::vector<double> payoff;  ///< By state, as a gain.

  Solution best;
  ValueFunction values;  ///< Of the best policy.
  double best_gain = 0;

  std::vector<InputId> input;         ///< By choice; nothing on a loop.
  std::vector<ChoiceId> choice_with;  ///< By state, then input; nothing if it is refused.
  std::vector<std::uint32_t> depth;   ///< By state: the fewest steps that reach it, if any do.
  std::uint32_t greatest_depth = 0;
  /// Where a run has come to an end: it is settled, or every input repeats the same output.
  StateSet is_final;
  /// Where every input is refused, and it takes those refusals to show how the run ends.
  StateSet is_dead_end;
  /// Where a run would gain the most if it got stuck: the formula still waits for something.
  StateSet is_waiting;
  std::optional<Deadline> deadline;

  const Mdp& mdp() const { return objective.mdp; }
  ChoiceId choice(StateId state, InputId with) const {
    return choice_with[state * hypothesis.input_count + with];
  }
  bool crosses() const { return scale.is_crossed_by(best_gain); }
  bool can_wait() const;
  double span() const { return range.upper - range.lower; }
  /// How far a surprise must be able to move `gain` to count: as a rule, to the threshold.
  double slack(double gain) const;
  /// The chance below which an output is taken to be impossible; 0 where the verdict needs no such
  /// assumption.
  double output_floor() const;
  /// The runs that rule out a surprise in so many of them that `gain` would be on the threshold's other side.
  double runs_against_surprise(double gain, double evidence) const;
  /// Null on loops and untried inputs.
  const Hypothesis::Edge* edge(std::size_t transition) const;
  /// How often its input was taken in its state.
  double tries(ChoiceId choice) const;
  /// The gain that a value of the objective stands for, with infinity made finite.
  double gain(double objective_value) const;
  /// No transition if the product lacks that step.
  std::uint32_t transition(ChoiceId choice, OutputId output) const;
};

/// A step that the system took, in the product.
struct Move {
  StateId from;
  ChoiceId choice;
  std::uint32_t transition = 0;
};

/// The paths of runs in a product, each up to where it is settled.
class Paths {
 public:
  Paths() = default;
  Paths(const ProductMdp& product, const RunStore& runs);
  /// Where outputs do not tell the starts and edges apart: `taken` has them by position on the tape.
  Paths(const ProductMdp& product, const RunStore& runs, std::span<const std::uint32_t> taken);

  /// A run that leaves the product is followed that far, and one that starts outside it is left out.
  void add(const ProductMdp& product, RunView run);

  std::size_t size() const { return starts_.size(); }
  std::span<const Move> operator[](std::size_t run) const {
    return all().subspan(first_[run], first_[run + 1] - first_[run]);
  }
  std::span<const Move> all() const { return moves_; }
  /// The place of its first output among the product's starts.
  std::size_t start_index(std::size_t run) const { return starts_[run]; }

 private:
  std::vector<Move> moves_;
  std::vector<std::uint32_t> first_{0};
  std::vector<std::uint32_t> starts_;
};

}  // namespace assay::blackbox
