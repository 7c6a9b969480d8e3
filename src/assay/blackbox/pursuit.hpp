#pragma once

#include <functional>

#include "assay/base/random.hpp"
#include "assay/blackbox/doubt/histories.hpp"
#include "assay/blackbox/doubt/play_out.hpp"
#include "assay/blackbox/doubt/survival.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// What to do in a state of a game, after certain inputs and at a certain time. Nothing ends the run, and a
/// choice without an input asks for the first, after whose refusal the run tries the others.
using Decide = std::function<ChoiceId(HistoryId history, StateId state, std::uint32_t time)>;

/// The strategy that decides so. Its decisions at the last of the `times` stand for all later ones.
Strategy strategy_on(const Game& game, const Alphabet& alphabet, const Histories& histories,
                     std::uint32_t times, const Decide& decide);

/// A random strategy that keeps a run alive for `survival.steps()`.
Strategy surviving(const Game& game, const Alphabet& alphabet, const Survival& survival, Random& random);

enum class Until {
  over,  ///< The model says that the run has nothing more to show.
  /// The same, but a dead end that gains something gets every input, as only their refusal shows the gain.
  shown,
  /// As `shown`, and a run that the model has given the greatest gain goes on, to test that.
  lost,
};

/// The strategy that plays `policy`. After a surprise it goes on from the state that the output suggests.
Strategy pursuit(const Game& game, const Alphabet& alphabet, const Solution& policy,
                 const Prospects& prospects, Until until);

}  // namespace assay
