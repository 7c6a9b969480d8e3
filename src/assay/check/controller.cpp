#include "assay/check/controller.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "assay/base/stopping.hpp"
#include "assay/check/evaluator.hpp"
#include "assay/language/property.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

using Outlook = Automaton::Outlook;

/// The search for an example gives up after this many pairs of state and time.
constexpr std::size_t max_example_nodes = 1'000'000;

/// What the solution does in each state of the product, where accepting end components are not cut off.
class Policy {
 public:
  Policy(const Query& query, const Model& model, const Objective& objective, const Solution& solution)
      : compiled_(query.compiled()), objective_(objective), solution_(solution) {
    const Automaton& automaton = compiled_.formula.automaton;
    if (!automaton.accepting.empty() && !automaton.rejecting.empty()) {
      uncut_ = explore_product(apply_operator(compiled_, model, Untried::ignored), model.starts);
      recurring_ = recurring_choices(automaton, *uncut_);
    }
    const Mdp& mdp = objective.mdp;
    std::vector<bool> earns(objective.reward.begin(), objective.reward.end());
    if (compiled_.is_reward() && objective.horizon) earns.assign(mdp.choice_count(), true);
    is_live_ = reach_possibly(mdp, Predecessors(mdp), StateSet(mdp.state_count(), true), objective.settled,
                              Direction::maximum, earns);
  }

  const Objective& product() const { return uncut_ ? *uncut_ : objective_; }

  Outlook outlook(StateId state) const {
    return compiled_.formula.automaton.states[objective_.formula_state[state]].outlook;
  }

  bool recurs(StateId state) const { return objective_.settled[state] && !product().settled[state]; }

  /// None where the run is over.
  std::vector<ChoiceId> choices(StateId state, std::uint32_t time) const {
    std::vector<ChoiceId> choices;
    const Indices<ChoiceId> all = product().mdp.choices(state);
    if (recurs(state)) {
      for (const ChoiceId choice : all) {
        if (recurring_[choice]) choices.push_back(choice);
      }
    } else if (!objective_.settled[state] && is_live_[state] && outlook(state) == Outlook::open &&
               objective_.horizon != time) {
      choices.push_back(all[solution_.choice(state, time) - objective_.mdp.first_choice[state]]);
    }
    return choices;
  }

  /// The times from which the state's choices may differ from before.
  std::vector<std::uint32_t> turning_times(StateId state) const {
    std::vector<std::uint32_t> times{0};
    if (!solution_.switches.empty()) {
      for (std::uint32_t at = solution_.first_switch[state]; at < solution_.first_switch[state + 1]; ++at) {
        times.push_back(solution_.switches[at].from_time);
      }
    }
    if (objective_.horizon.value_or(0) > 0) times.push_back(*objective_.horizon);
    return times;
  }

  /// Whether a run that ends here is what the strategy is after.
  bool is_aim(StateId state, std::uint32_t time) const {
    if (compiled_.is_reward()) return outlook(state) != Outlook::fails;
    if (recurs(state)) return true;
    const bool is_open = outlook(state) == Outlook::open;
    if (is_open && uncut_) return false;
    const bool holds =
        is_open ? !compiled_.formula.automaton.accepting.empty() : outlook(state) == Outlook::holds;
    return holds == (compiled_.direction == Direction::maximum) && choices(state, time).empty();
  }

 private:
  const Compiled& compiled_;
  const Objective& objective_;
  const Solution& solution_;
  std::optional<Objective> uncut_;
  ChoiceSet recurring_;
  StateSet is_live_;
};

/// Gives a memory to each state of the product that the policy can reach.
class Assembly {
 public:
  Assembly(const Model& model, const Policy& policy)
      : model_(model), policy_(policy), product_(policy.product()), memory_of_(product_.mdp.state_count()) {
    strategy_.alphabet = model.alphabet;
  }

  Controller run() && {
    for (const auto& [output, state] : by_output(product_.starts))
      set(strategy_.start, output, remember(state));
    StopPoll poll;
    for (std::size_t at = 0; at < remembered_.size(); ++at) {
      poll.after();
      const StateId state = remembered_[at];
      strategy_.memories.push_back(make_memory(state));
      const OutputId output = output_of(state);
      const bool is_taken = output < strategy_.recovery.size() && strategy_.recovery[output].exists();
      if (!is_taken && !strategy_.memories.back().rules.empty())
        set(strategy_.recovery, output, MemoryId(at));
    }
    std::vector<std::string> example = example_run();
    return {std::move(strategy_), std::move(example), sees_states_};
  }

 private:
  struct Visit {
    StateId state;
    std::uint32_t time = 0;
    std::size_t before = 0;
    ChoiceId choice;
  };

  static void set(std::vector<MemoryId>& table, OutputId output, MemoryId memory) {
    table.resize(std::max<std::size_t>(table.size(), output + 1));
    table[output] = memory;
  }

  OutputId output_of(StateId state) {
    const StateId origin = product_.model_state[state];
    return model_.output.empty() ? strategy_.alphabet.outputs.intern(output_text(model_, origin))
                                 : model_.output[origin];
  }

  InputId input_of(ChoiceId choice) const {
    const ChoiceId origin = product_.model_choice[choice];
    return origin.exists() ? model_.input[origin] : InputId();
  }

  MemoryId remember(StateId state) {
    if (!memory_of_[state].exists()) {
      memory_of_[state] = MemoryId(remembered_.size());
      remembered_.push_back(state);
    }
    return memory_of_[state];
  }

  std::vector<Start> outcomes(ChoiceId choice) const {
    std::vector<Start> found;
    for (const std::size_t transition : product_.mdp.transitions(choice)) {
      found.push_back({product_.mdp.target[transition], product_.mdp.probability[transition]});
    }
    return found;
  }

  /// The likeliest state for each output.
  std::map<OutputId, StateId> by_output(std::vector<Start> outcomes) {
    std::ranges::stable_sort(outcomes, std::greater(), &Start::probability);
    std::map<OutputId, StateId> states;
    for (const Start& outcome : outcomes) {
      const StateId taken = states.emplace(output_of(outcome.state), outcome.state).first->second;
      sees_states_ = sees_states_ && (taken == outcome.state || product_.settled[taken]);
    }
    return states;
  }

  Strategy::Memory make_memory(StateId state) {
    Strategy::Memory memory;
    std::set<ChoiceId> used;
    for (const std::uint32_t time : policy_.turning_times(state)) {
      Strategy::Rule rule{time};
      for (const ChoiceId choice : policy_.choices(state, time)) {
        if (input_of(choice).exists()) used.insert(choice);
        // Where the model knows no input, asking for any lets the run show what happens.
        if (model_.alphabet.inputs.size() > 0)
          rule.inputs.push_back(input_of(choice).exists() ? input_of(choice) : InputId(0));
      }
      if (!rule.inputs.empty() || !memory.rules.empty()) memory.rules.push_back(std::move(rule));
    }
    for (const ChoiceId choice : used) {
      for (const auto& [output, target] : by_output(outcomes(choice))) {
        memory.edges.push_back({{input_of(choice), output}, remember(target)});
      }
    }
    std::ranges::sort(memory.edges, {}, &Strategy::Edge::step);
    return memory;
  }

  std::vector<std::string> words_of(const std::vector<Visit>& visits, std::size_t last) const {
    std::vector<std::string> words;
    for (std::size_t at = last;; at = visits[at].before) {
      words.push_back(output_text(model_, product_.model_state[visits[at].state]));
      if (!visits[at].choice.exists()) return {words.rbegin(), words.rend()};
      words.push_back(model_.alphabet.inputs[input_of(visits[at].choice)]);
    }
  }

  /// Breadth first. With a horizon, a state counts anew at each time.
  std::vector<std::string> example_run() const {
    std::vector<Visit> visits;
    visits.reserve(product_.starts.size());
    std::vector<std::uint32_t> seen_until(product_.mdp.state_count());
    for (const Start& start : product_.starts) visits.push_back({start.state});
    for (std::size_t at = 0; at < std::min(visits.size(), max_example_nodes); ++at) {
      const auto [state, time, before, last_choice] = visits[at];
      const std::vector<ChoiceId> choices = policy_.choices(state, time);
      if ((choices.empty() || policy_.recurs(state)) && policy_.is_aim(state, time))
        return words_of(visits, at);
      for (const ChoiceId choice : choices) {
        for (const auto& [target, chance] : outcomes(choice)) {
          if (!input_of(choice).exists() || chance == 0 || seen_until[target] > time) continue;
          seen_until[target] = product_.horizon ? time + 1 : UINT32_MAX;
          visits.push_back({target, time + 1, at, choice});
        }
      }
    }
    return {};
  }

  const Model& model_;
  const Policy& policy_;
  const Objective& product_;
  std::vector<MemoryId> memory_of_;
  std::vector<StateId> remembered_;
  Strategy strategy_;
  bool sees_states_ = true;
};

}  // namespace

Controller make_controller(const Query& query, const Model& model, const Objective& objective,
                           const Solution& solution) {
  const Policy policy(query, model, objective, solution);
  Controller controller = Assembly(model, policy).run();
  // What a model or a property file defines is written out, so that runs can be judged without either.
  const Expr& node = query.compiled().node;
  controller.strategy.property = to_text(model.definitions ? resolve_for_outputs(node, model) : node);
  controller.strategy.rewards = query.rewards().texts();
  return controller;
}

}  // namespace assay
