#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "assay/check/query.hpp"
#include "assay/learn/hypothesis.hpp"
#include "assay/mdp/solve.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// Every threshold property asks whether some strategy takes a value across the threshold. A *gain* is the
/// property's value, negated where that makes crossing mean going up.
class Bar {
 public:
  explicit Bar(const Query& query);

  /// Its own inverse.
  double gain(double value) const { return sign_ * value; }
  double height() const { return height_; }
  bool is_crossed_by(double gain) const;
  /// The gains that a run can have. Either may be infinite.
  Bounds range() const { return gains(Bounds{0, greatest_}); }
  Bounds gains(Bounds values) const { return sign_ > 0 ? values : Bounds{-values.upper, -values.lower}; }

 private:
  double sign_;
  double height_;
  double greatest_;
  bool touching_crosses_;
};

/// A threshold query on a hypothesis, as a game in which a strategy tries to cross the bar.
struct Game {
  Game(Hypothesis learned, const Alphabet& alphabet, const Query& query, std::span<const std::string> labels);

  Hypothesis hypothesis;
  Bar bar;
  /// As from `objective_on`, but an untried input is a choice that leads to `sink`, which gains least.
  Objective objective;
  StateId sink;
  Solution solution;
  /// Finite stand-ins for `bar.range()`: what an outcome that was never seen is taken to be worth.
  Bounds range;

  std::vector<InputId> input;         ///< By choice; nothing on a loop.
  std::vector<ChoiceId> choice_with;  ///< By state, then input; nothing if it is disabled.
  std::vector<std::uint32_t> depth;   ///< By state: the fewest steps that reach it.
  /// Where a run has come to an end: it is settled, or every input repeats the same output.
  StateSet is_final;
  /// Where every input is refused, and it takes those refusals to show how the run ends.
  StateSet is_dead_end;
  /// Where a run would gain the most if it got stuck: the formula still waits for something.
  StateSet is_waiting;

  const Mdp& mdp() const { return objective.mdp; }
  ChoiceId choice(StateId state, InputId with) const {
    return choice_with[state * hypothesis.input_count + with];
  }
  std::uint32_t greatest_depth() const;
  bool can_wait() const;
  /// How far a surprise must be able to move `gain` to count: as a rule, to the bar.
  double slack(double gain) const;
  /// Null on loops and untried inputs.
  const Hypothesis::Edge* edge(std::size_t transition) const;
  /// How often its input was taken in its state.
  double tries(ChoiceId choice) const;

  /// The gain that a value of the objective stands for, with infinity made finite.
  double gain(double objective_value) const;
  double reward(ChoiceId choice) const;
  double payoff(StateId state) const { return gain(objective.payoff[state]); }
};

struct Move {
  ChoiceId choice;
  std::size_t transition = 0;
  StateId to;
};

/// Replaces `moves` with the path of a stored run, up to where the game is settled. Returns its first state.
StateId trace(const Game& game, RunView run, std::vector<Move>& moves);

}  // namespace assay
