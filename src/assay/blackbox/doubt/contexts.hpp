#pragma once

#include <cstdint>
#include <vector>

#include "assay/blackbox/doubt/histories.hpp"
#include "assay/blackbox/doubt/play_out.hpp"

namespace assay {

/// Where a hidden state could act: on one input, straight after certain others.
struct Context {
  HistoryId history;
  InputId input;
  StateId state;  ///< Of the game. Nothing means in every state but the final ones.

  bool acts_in(StateId where, const Game& game) const {
    return state.exists() ? where == state : !game.is_final[where];
  }
};

/// What tells the contexts of a game apart.
enum class Scope {
  inputs,   ///< The latest inputs, as far back as is affordable.
  outputs,  ///< Only the states, which are those of `split_by_output`.
};

/// What happened in each context.
class ContextCounts {
 public:
  /// `game` must outlive it.
  ContextCounts(const Game& game, const RunStore& runs, Scope scope);

  const Game& game() const { return *game_; }
  const Histories& histories() const { return histories_; }
  /// Whether the model has one row for the context and others, so that only a hidden state could set it
  /// apart.
  bool is_hidden(const Context& context) const {
    return scope_ == Scope::outputs || context.history != Histories::empty;
  }
  /// The contexts that the game can get into.
  const std::vector<Context>& contexts() const { return contexts_; }

  /// By transition: how often it was taken straight after the history.
  const std::uint32_t* after(HistoryId history) const {
    return &counts_[history * game_->mdp().transition_count()];
  }

  void for_each_choice(const Context& context, auto visit) const {
    const auto states =
        context.state.exists() ? Indices<StateId>{context.state, context.state + 1} : game_->mdp().states();
    for (const StateId state : states) {
      const ChoiceId choice = game_->choice(state, context.input);
      if (choice.exists() && context.acts_in(state, *game_)) visit(state, choice);
    }
  }

 private:
  const Game* game_;
  Scope scope_;
  Histories histories_;
  std::vector<std::uint32_t> counts_;

  std::vector<Context> contexts_;
};

/// Scores each outcome of a choice by where it leaves the run: 0 on average, and 1 if it is as extreme as a
/// run can end. A context that sends a further share q of the runs to that extreme has a mean score of q.
struct Scores {
  Scores(const Game& game, const Prospects& prospects, double extreme);

  std::vector<double> of_transition;
  std::vector<double> variance;  ///< By choice.
};

}  // namespace assay
