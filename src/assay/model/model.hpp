#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/model/alphabet.hpp"
#include "assay/model/mdp.hpp"
#include "assay/model/valuations.hpp"

namespace assay {

/// The constants and formulas that a model lends to its properties; the language front end defines it.
struct Definitions;

struct Rewards {
  std::string name;
  std::vector<double> of_state;   ///< For each step or unit of time there. Empty if all are zero.
  std::vector<double> of_choice;  ///< Empty if all are zero.
};

/// An MDP with everything that gives it meaning.
/// States show either an output (learned models, DOT) or variables and labels (PRISM, DRN).
struct Model {
  Mdp mdp;
  bool is_chain = false;
  /// By state; empty in discrete time. A state with rates has one choice, whose probabilities are the rates'
  /// shares of this sum. It is 0 in a Markov automaton's states with choices, which take no time.
  std::vector<double> exit_rate;

  std::vector<Start> starts;
  /// PRISM's `init` block: the starts are alternatives, not outcomes of a random reset.
  bool starts_are_alternatives = false;

  Alphabet alphabet;
  /// By choice, distinct within a state. The loop of a state with no enabled input has none.
  std::vector<InputId> input;
  /// By state; empty if states show variables and labels.
  std::vector<OutputId> output;

  Valuations valuations;
  /// With outputs: only the labels that are declared but that no output shows.
  std::map<std::string, StateSet, std::less<>> labels;
  std::vector<Rewards> rewards;
  std::shared_ptr<const Definitions> definitions;
  /// Such a model reports its variables but not its labels when it is played as a system.
  bool has_parameters = false;

  /// In a learned model: the sink that every untried input leads to, if there is one.
  StateId unknown;
  /// In a learned model: how often each transition was seen.
  std::vector<std::uint64_t> counts;

  bool is_timed() const { return !exit_rate.empty(); }
  /// How long a visit to the state lasts on average; one step in discrete time.
  double sojourn(StateId state) const {
    if (!is_timed()) return 1;
    return exit_rate[state] > 0 ? 1 / exit_rate[state] : 0;
  }
};

}  // namespace assay
