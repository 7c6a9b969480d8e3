#pragma once

#include <functional>
#include <span>
#include <vector>

#include "assay/mdp/policy.hpp"
#include "assay/mdp/solve.hpp"
#include "assay/model/strategy.hpp"

// A policy chooses by the states of an MDP; a strategy sees only outputs, and tracks the state in its memory.

namespace assay {

/// From this time until the next rule's, pick uniformly among `choices`; with none, end the run.
struct ChoiceRule {
  std::uint32_t from_time = 0;
  std::vector<ChoiceId> choices;
};

/// What `policy` does in `state`. Its choice at `last_time` stands for all later ones.
std::vector<ChoiceRule> rules_of(const Policy& policy, StateId state, std::uint32_t last_time);

/// What `solution` does in `state`. The run ends at the horizon.
std::vector<ChoiceRule> rules_of(const Solution& solution, StateId state,
                                 std::optional<std::uint32_t> horizon);

/// How an MDP looks from outside.
struct Interface {
  /// Nothing where the model knows no input. Any is then sent, so that the run shows what happens.
  std::function<InputId(ChoiceId)> input;
  /// Nothing for a transition that no run can show.
  std::function<OutputId(std::size_t transition)> output;
  std::function<OutputId(std::size_t start)> first_output;
};

struct Assembled {
  Strategy strategy;           ///< Its alphabet is left to the caller.
  std::vector<StateId> state;  ///< By memory.
  /// States that share an output with a likelier outcome of the same step, and are taken for that.
  std::vector<StateId> mistaken_for;
};

/// The strategy that follows these rules, with a memory for each state that they can reach. After a step that
/// the MDP lacks, it goes on from the first state that shows the output and has a rule.
Assembled assemble_strategy(const Mdp& mdp, std::span<const Start> starts, const Interface& interface,
                            const std::function<std::vector<ChoiceRule>(StateId)>& rules);

}  // namespace assay
