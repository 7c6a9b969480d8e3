#include "assay/workload/induced_chain.hpp"

#include <algorithm>
#include <map>

#include "assay/base/error.hpp"
#include "assay/formats/traces.hpp"
#include "assay/mdp/product.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

/// A workload's memory and clock, as they follow a model.
class WorkloadAutomaton : public PlainAutomaton {
 public:
  WorkloadAutomaton(const Model& model, const Strategy& workload)
      : model_(model),
        workload_(bound_workload(workload, model.alphabet.inputs)),
        output_(model.mdp.state_count()) {
    for (const Strategy::Memory& memory : workload_.memories)
      last_change_ = std::max(last_change_, memory.rules.back().from_time);
    if (workload_.alphabet.outputs.size() == 1) return;
    for (const StateId state : model.mdp.states())
      output_[state] = workload_.alphabet.outputs.find(output_text(model, state));
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the base only gives defaults.
  std::uint32_t first(std::size_t start) {
    return number({workload_.after_reset(output_[model_.starts[start].state]), 0});
  }

  std::uint32_t after(std::uint32_t memory, StateId state, std::uint32_t transition) {
    const Mdp& mdp = model_.mdp;
    const ChoiceId choice(std::ranges::upper_bound(mdp.first_transition, transition) -
                          mdp.first_transition.begin() - 1);
    if (!model_.input[choice].exists()) return memory;
    const auto [own, time] = places_[memory];
    const Strategy::Rule& rule = *workload_.rule_at(own, time);
    if (!std::ranges::contains(rule.inputs, model_.input[choice])) {
      const StateId source(std::ranges::upper_bound(mdp.first_choice, std::size_t{choice}) -
                           mdp.first_choice.begin() - 1);
      if (chances(source, memory)[choice - mdp.first_choice[source]] == 0) return never;
    }
    // There is one sink, whatever the workload remembers.
    if (state == model_.unknown) return 0;
    return number(
        {workload_.after(own, {model_.input[choice], output_[state]}), std::min(time + 1, last_change_)});
  }

  static bool is_over(StateId /*state*/, std::uint32_t memory) { return memory == never; }

  /// Of each choice of the state.
  std::vector<double> chances(StateId state, std::uint32_t memory) const {
    const auto choices = model_.mdp.choices(state);
    // Time passes, whatever the workload sends.
    const bool has_rates = model_.is_timed() && model_.exit_rate[state] > 0;
    if (choices.size() == 1 && (has_rates || !model_.input[choices[0]].exists())) return {1};
    std::vector<bool> enabled(model_.alphabet.inputs.size());
    for (const ChoiceId choice : choices) {
      if (model_.input[choice].exists()) enabled[model_.input[choice]] = true;
    }
    const auto by_input = input_chances(workload_, places_[memory].first, places_[memory].second, enabled);
    std::vector<double> by_choice;
    for (const ChoiceId choice : choices)
      by_choice.push_back(model_.input[choice].exists() ? by_input[model_.input[choice]] : 0);
    return by_choice;
  }

  /// After an input that the workload does not send.
  static constexpr std::uint32_t never = UINT32_MAX;

 private:
  using Place = std::pair<MemoryId, std::uint32_t>;

  std::uint32_t number(Place place) {
    const auto [known, is_new] = numbers_.try_emplace(place, places_.size());
    if (is_new) places_.push_back(place);
    return known->second;
  }

  const Model& model_;
  Strategy workload_;
  std::vector<OutputId> output_;  ///< By state, in the workload's alphabet.
  std::uint32_t last_change_ = 0;
  std::vector<Place> places_;
  std::map<Place, std::uint32_t> numbers_;
};

/// Mixes the choices of the product, or makes a state of each.
class ChainBuilder {
 public:
  ChainBuilder(const Model& model, const Strategy& workload, Drawn drawn) : model_(model) {
    WorkloadAutomaton automaton(model, workload);
    product_ = product_of(model.mdp, model.starts, automaton);
    chance_.resize(product_.mdp.choice_count());
    first_node_.push_back(0);
    for (const StateId state : product_.mdp.states()) {
      if (product_.memory[state] != WorkloadAutomaton::never) {
        std::ranges::copy(automaton.chances(product_.model_state[state], product_.memory[state]),
                          chance_.begin() + product_.mdp.first_choice[state]);
        add_nodes(state, drawn);
      }
      first_node_.push_back(nodes_.size());
    }
  }

  InducedChain build(Drawn drawn) && {
    Model& chain = built_.model;
    chain.is_chain = true;
    chain.alphabet = model_.alphabet;
    if (drawn == Drawn::in_the_step) (chain.alphabet.inputs = {}).intern(chain_input);
    for (const Start& start : product_.starts) {
      for (const StateId node : nodes_of(start.state))
        chain.starts.push_back({node, start.probability * nodes_[node].chance});
    }
    for (const Rewards& rewards : model_.rewards) chain.rewards.push_back({rewards.name});
    for (const Node& node : nodes_) {
      add_row(node);
      const InputId input = node.choices.empty() ? InputId() : model_.input[model_choice(node.choices[0])];
      const bool is_mixed = drawn == Drawn::in_the_step && node.choices.size() > 1;
      chain.input.push_back(is_mixed || (drawn == Drawn::in_the_step && input.exists()) ? InputId(0) : input);
      built_.model_state.push_back(product_.model_state[node.state]);
      if (model_.is_timed()) chain.exit_rate.push_back(model_.exit_rate[built_.model_state.back()]);
    }
    copy_meaning();
    return std::move(built_);
  }

 private:
  /// A state of the chain.
  struct Node {
    StateId state;
    Indices<ChoiceId> choices;  ///< None if the run halts.
    double chance = 1;          ///< Given `state`.
  };

  void add_nodes(StateId state, Drawn drawn) {
    const Indices<ChoiceId> choices = product_.mdp.choices(state);
    const std::size_t before = nodes_.size();
    for (const ChoiceId choice : choices) {
      if (chance_[choice] == 0) continue;
      if (drawn == Drawn::in_the_step) return nodes_.push_back({state, choices});
      nodes_.push_back({state, {choice, choice + std::size_t{1}}, chance_[choice]});
    }
    if (nodes_.size() == before) nodes_.push_back({state, {0, 0}});
  }

  Indices<StateId> nodes_of(StateId state) const { return {first_node_[state], first_node_[state + 1]}; }
  ChoiceId model_choice(ChoiceId choice) const { return product_.model_choice[choice]; }

  void add_row(const Node& node) {
    Mdp& mdp = built_.model.mdp;
    std::vector<std::pair<StateId, InducedChain::Term>> parts;
    for (const ChoiceId choice : node.choices) {
      if (chance_[choice] == 0) continue;
      for (const std::size_t transition : product_.mdp.transitions(choice)) {
        for (const StateId to : nodes_of(product_.mdp.target[transition])) {
          const double weight = chance_[choice] / node.chance * nodes_[to].chance;
          parts.push_back({to, {0, product_.model_transition[transition], weight}});
        }
      }
    }
    std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.first; });
    for (auto& [to, term] : parts) {
      if (mdp.transition_count() == mdp.first_transition.back() || mdp.target.back() != to)
        mdp.add_transition(to, 0);
      mdp.probability.back() += term.weight * model_.mdp.probability[term.model_transition];
      term.transition = static_cast<std::uint32_t>(mdp.transition_count() - 1);
      built_.terms.push_back(term);
    }
    if (parts.empty()) mdp.add_transition(StateId(mdp.state_count()), 1);
    mdp.end_choice();
    mdp.end_state();
    for (std::size_t at = 0; at < model_.rewards.size(); ++at) {
      const std::vector<double>& of_choice = model_.rewards[at].of_choice;
      if (of_choice.empty()) continue;
      double& mean = built_.model.rewards[at].of_choice.emplace_back();
      for (const ChoiceId choice : node.choices)
        mean += chance_[choice] / node.chance * of_choice[model_choice(choice)];
    }
  }

  template <class Values>
  Values by_state(const Values& values) const {
    Values own;
    if (values.empty()) return own;
    for (const StateId state : built_.model_state) own.push_back(values[state]);
    return own;
  }

  void copy_meaning() {
    Model& chain = built_.model;
    chain.starts_are_alternatives = model_.starts_are_alternatives;
    chain.definitions = model_.definitions;
    chain.has_parameters = model_.has_parameters;
    chain.output = by_state(model_.output);
    for (const auto& [name, states] : model_.labels) chain.labels.emplace(name, by_state(states));
    for (std::size_t at = 0; at < model_.rewards.size(); ++at)
      chain.rewards[at].of_state = by_state(model_.rewards[at].of_state);
    const Valuations& valuations = model_.valuations;
    chain.valuations = {valuations.variables, valuations.words_per_state};
    for (const StateId state : built_.model_state)
      chain.valuations.words.append_range(std::span(valuations.packed(state), valuations.words_per_state));
    const auto sink = std::ranges::find(built_.model_state, model_.unknown);
    if (sink != built_.model_state.end()) chain.unknown = StateId(sink - built_.model_state.begin());
  }

  const Model& model_;
  Product product_;
  std::vector<double> chance_;  ///< By choice of the product.
  std::vector<Node> nodes_;
  std::vector<std::size_t> first_node_;  ///< By state of the product, and one more.
  InducedChain built_;
};

}  // namespace

InducedChain induced_chain(const Model& model, const Strategy& workload, Drawn drawn) {
  return ChainBuilder(model, workload, drawn).build(drawn);
}

Strategy tabulated_workload(const Workload& workload, const Model& model) {
  constexpr int tries = 50;
  Strategy strategy;
  strategy.recovery.resize(1);
  std::vector<bool> is_reached(model.mdp.state_count());
  std::vector<StateId> waiting;
  const auto reach = [&](StateId state) {
    if (!is_reached[state]) waiting.push_back(state);
    is_reached[state] = true;
  };
  for (const Start& start : model.starts) reach(start.state);
  while (!waiting.empty()) {
    const StateId state = waiting.back();
    waiting.pop_back();
    if (!model.input[model.mdp.choices(state)[0]].exists()) continue;
    const std::string output = output_text(model, state);
    const OutputId id = strategy.alphabet.outputs.intern(output);
    if (id == strategy.recovery.size()) {
      const std::string input = workload.choose(output);
      for (int again = 1; again < tries; ++again) {
        if (workload.choose(output) == input) continue;
        throw InputError("on a model, the workload must always choose the same input after `" + output +
                         "`; give weights for a choice at random");
      }
      strategy.recovery.emplace_back(strategy.memories.size());
      strategy.memories.push_back({.rules = {{0, {strategy.alphabet.inputs.intern(input)}}}});
    }
    const InputId own = strategy.inputs_at(strategy.recovery[id], 0)[0];
    const InputId sent = model.alphabet.inputs.find(strategy.alphabet.inputs[own]);
    const auto choices = model.mdp.choices(state);
    const bool is_taken =
        std::ranges::contains(std::span(model.input).subspan(choices.first, choices.size()), sent);
    for (const ChoiceId choice : choices) {
      if (is_taken && model.input[choice] != sent) continue;
      for (const std::size_t transition : model.mdp.transitions(choice)) reach(model.mdp.target[transition]);
    }
  }
  strategy.start = strategy.recovery;
  return strategy;
}

}  // namespace assay
