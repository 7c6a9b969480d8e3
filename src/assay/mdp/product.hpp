#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <concepts>
#include <cstdint>
#include <span>
#include <utility>

#include "assay/base/stopping.hpp"
#include "assay/mdp/objective.hpp"

namespace assay {

/// A deterministic automaton that reads the steps of an MDP. Its states are called memories.
template <class Automaton>
concept StepAutomaton =
    requires(Automaton& automaton, const Product& product, std::size_t start, StateId state,
             std::uint32_t memory, ChoiceId choice, std::uint32_t transition) {
      { automaton.first(start) } -> std::convertible_to<std::uint32_t>;
      // On a step into `state`. The transition is `no_transition` where the model stands still.
      { automaton.after(memory, state, transition) } -> std::convertible_to<std::uint32_t>;
      { automaton.is_over(state, memory) } -> std::convertible_to<bool>;
      { automaton.allows(choice) } -> std::convertible_to<bool>;
      // Called after each state. It may throw.
      automaton.check_size(product);
    };

/// The part of `model` × `automaton` that the starts can reach, numbered breadth first.
///
/// A state where the automaton is over has one loop. In one with no allowed choice, the model stands still
/// and the automaton reads on. An allowed choice without transitions leads to a sink, which has no model
/// state.
template <StepAutomaton Automaton>
Product product_of(const Mdp& model, std::span<const Start> starts, Automaton& automaton) {
  Product product;
  std::vector<StateId> first_copy(model.state_count());
  boost::unordered_flat_map<std::uint64_t, StateId> other_copies;
  StateId sink;

  const auto reach = [&](StateId state, std::uint32_t memory) {
    // Most states of a model meet only one memory, and need no hashing.
    StateId* known = state.exists() ? &first_copy[state] : &sink;
    if (known->exists() && product.memory[*known] != memory)
      known = &other_copies[(std::uint64_t{memory} << 32U) | state];
    if (!known->exists()) {
      *known = StateId(product.model_state.size());
      product.model_state.push_back(state);
      product.memory.push_back(memory);
    }
    return *known;
  };

  const auto add_choice = [&](std::uint32_t memory, ChoiceId choice) {
    if (model.transitions(choice).empty()) return product.add_sure_choice(reach(StateId(), 0), choice);
    for (const std::size_t transition : model.transitions(choice)) {
      const StateId target = model.target[transition];
      product.mdp.add_transition(reach(target, automaton.after(memory, target, transition)),
                                 model.probability[transition]);
      product.model_transition.push_back(static_cast<std::uint32_t>(transition));
    }
    product.mdp.end_choice();
    product.model_choice.push_back(choice);
  };

  for (std::size_t start = 0; start < starts.size(); ++start)
    product.starts.push_back({reach(starts[start].state, automaton.first(start)), starts[start].probability});
  StopPoll poll;
  for (std::size_t at = 0; at < product.model_state.size(); ++at) {
    poll.after();
    const StateId state = product.model_state[at];
    const std::uint32_t memory = product.memory[at];
    if (!state.exists() || automaton.is_over(state, memory)) {
      product.add_sure_choice(StateId(at));
    } else {
      for (const ChoiceId choice : model.choices(state)) {
        if (automaton.allows(choice)) add_choice(memory, choice);
      }
      if (product.mdp.choice_count() == product.mdp.first_choice.back())
        product.add_sure_choice(reach(state, automaton.after(memory, state, Product::no_transition)));
    }
    product.mdp.end_state();
    automaton.check_size(std::as_const(product));
  }
  return product;
}

/// What most automata leave as it is.
struct PlainAutomaton {
  static std::uint32_t first(std::size_t /*start*/) { return 0; }
  static bool is_over(StateId /*state*/, std::uint32_t /*memory*/) { return false; }
  static bool allows(ChoiceId /*choice*/) { return true; }
  static void check_size(const Product& /*product*/) {}
};

}  // namespace assay
