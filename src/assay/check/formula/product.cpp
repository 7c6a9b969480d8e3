#include "assay/check/formula/product.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "assay/base/stopping.hpp"
#include "assay/mdp/solver/problem.hpp"

namespace assay {
namespace {

using Kind = Compiled::Kind;
using Outlook = Automaton::Outlook;

/// About 10 GB with the solver's needs.
constexpr std::size_t max_product_transitions = 250'000'000;

bool needs_recurrence(const Automaton& automaton) {
  return !automaton.accepting.empty() && !automaton.rejecting.empty();
}

/// An objective can only aim at settling, so a formula that open paths satisfy is turned into its negation.
/// Where they may go either way, that is done to have a maximum, which may pick its end component.
bool is_complemented(const Compiled& compiled) {
  const Automaton& automaton = compiled.formula.automaton;
  if (compiled.is_reward() || automaton.horizon) return false;
  return needs_recurrence(automaton) ? compiled.direction == Direction::minimum
                                     : !automaton.accepting.empty();
}

void add_loop(Objective& objective, StateId state) {
  objective.mdp.add_transition(state, 1);
  objective.mdp.end_choice();
  objective.model_transition.push_back(Objective::no_transition);
  objective.model_choice.emplace_back();
}

class Explorer {
 public:
  explicit Explorer(const Application& application)
      : application_(application),
        compiled_(application.compiled),
        model_(application.model),
        automaton_(compiled_.formula.automaton),
        first_copy_(model_.mdp.state_count()) {
    if (compiled_.is_reward()) rewards_.emplace(compiled_, model_);
    product_.complemented = is_complemented(compiled_);
    product_.direction = product_.complemented ? opposite(compiled_.direction) : compiled_.direction;
    product_.horizon = automaton_.horizon;
    product_.must_settle = compiled_.kind == Kind::reward_until;
  }

  Objective run(const std::vector<Start>& starts) && {
    for (const Start& start : starts) product_.starts.push_back({enter(start.state, 0), start.probability});
    StopPoll poll;
    for (std::size_t state = 0; state < product_.model_state.size(); ++state) {
      poll.after();
      expand(StateId(state));
      if (product_.mdp.transition_count() > max_product_transitions) {
        throw InputError(compiled_.node->where,
                         fmt::format("with this formula's memory, the model has more than {} transitions",
                                     max_product_transitions));
      }
    }
    return std::move(product_);
  }

 private:
  bool is_in_doubt(StateId origin) const {
    if (application_.untried == Untried::ignored) return false;
    const StateSet& in_doubt = application_.labelling.in_doubt;
    return origin == model_.unknown || (!in_doubt.empty() && in_doubt[origin]);
  }

  StateId enter(StateId origin, std::uint32_t memory) {
    if (!is_in_doubt(origin)) memory = automaton_.after(memory, application_.labelling.letter(origin));
    // Most states of a model meet only one memory, and need no hashing.
    StateId* known = &first_copy_[origin];
    if (known->exists() && product_.formula_state[*known] != memory) {
      known = &other_copies_[(std::uint64_t{memory} << 32U) | origin];
    }
    if (!known->exists()) {
      *known = StateId(product_.model_state.size());
      product_.model_state.push_back(origin);
      product_.formula_state.push_back(memory);
    }
    return *known;
  }

  double payoff_in_doubt() const {
    const bool is_highest = application_.untried == Untried::highest;
    if (compiled_.is_reward()) return is_highest ? compiled_.most_to_earn(0) : 0;
    return is_highest != product_.complemented ? 1 : 0;
  }

  double payoff_of(StateId origin, Outlook outlook) const {
    if (compiled_.is_reward()) return compiled_.kind == Kind::instantaneous ? rewards_->of_state(origin) : 0;
    if (outlook == Outlook::open) return automaton_.horizon && !automaton_.accepting.empty() ? 1 : 0;
    return (outlook == Outlook::holds) != product_.complemented ? 1 : 0;
  }

  void expand(StateId state) {
    const StateId origin = product_.model_state[state];
    const Outlook outlook = automaton_.states[product_.formula_state[state]].outlook;
    // A reward whose formula has failed never settles, and so is infinite.
    const bool is_decided = compiled_.is_reward() ? outlook == Outlook::holds : outlook != Outlook::open;
    const bool is_settled = is_decided || is_in_doubt(origin);
    product_.settled.push_back(is_settled);
    const bool is_guessed = outlook == Outlook::open && is_in_doubt(origin);
    product_.payoff.push_back(is_guessed ? payoff_in_doubt() : payoff_of(origin, outlook));
    if (is_settled && outlook == Outlook::fails && compiled_.is_reward()) product_.payoff.back() = infinity;

    for (const ChoiceId choice : model_.mdp.choices(origin)) {
      if (!is_settled && !is_left_out(choice)) add_choice(state, choice);
    }
    if (product_.mdp.choice_count() == product_.mdp.first_choice.back()) add_standstill(state);
    product_.mdp.end_state();
  }

  bool is_left_out(ChoiceId choice) const {
    const Indices<std::size_t> transitions = model_.mdp.transitions(choice);
    return application_.untried == Untried::ignored && transitions.size() == 1 &&
           model_.mdp.target[transitions[0]] == model_.unknown;
  }

  void add_choice(StateId state, ChoiceId choice) {
    for (const std::size_t transition : model_.mdp.transitions(choice)) {
      const StateId target = enter(model_.mdp.target[transition], product_.formula_state[state]);
      product_.mdp.add_transition(target, model_.mdp.probability[transition]);
      product_.model_transition.push_back(static_cast<std::uint32_t>(transition));
    }
    product_.mdp.end_choice();
    product_.model_choice.push_back(choice);
    add_reward(state, choice);
  }

  /// The model stands still, but an open formula reads on.
  void add_standstill(StateId state) {
    const StateId origin = product_.model_state[state];
    add_loop(product_, product_.settled[state] ? state : enter(origin, product_.formula_state[state]));
    add_reward(state, {});
  }

  void add_reward(StateId state, ChoiceId choice) {
    if (!rewards_) return;
    const bool earns = !product_.settled[state] && compiled_.kind != Kind::instantaneous;
    product_.reward.push_back(
        earns ? rewards_->of_state(product_.model_state[state]) + rewards_->of_choice(choice) : 0);
  }

  const Application& application_;
  const Compiled& compiled_;
  const Model& model_;
  const Automaton& automaton_;
  std::optional<RewardTable> rewards_;
  std::vector<StateId> first_copy_;
  boost::unordered_flat_map<std::uint64_t, StateId> other_copies_;
  Objective product_;
};

bool has_any(const Mdp& mdp, StateId state, const ChoiceSet& choices) {
  for (const ChoiceId choice : mdp.choices(state)) {
    if (choices[choice]) return true;
  }
  return false;
}

/// Settles the states that have one of the choices, with payoff 1.
void settle_owners(Objective& objective, const ChoiceSet& choices) {
  const Mdp mdp = std::exchange(objective.mdp, {});
  const std::vector<ChoiceId> model_choice = std::exchange(objective.model_choice, {});
  const std::vector<std::uint32_t> model_transition = std::exchange(objective.model_transition, {});
  for (const StateId state : mdp.states()) {
    if (has_any(mdp, state, choices)) {
      objective.settled[state] = true;
      objective.payoff[state] = 1;
      add_loop(objective, state);
    } else {
      for (const ChoiceId choice : mdp.choices(state)) {
        for (const std::size_t transition : mdp.transitions(choice)) {
          objective.mdp.add_transition(mdp.target[transition], mdp.probability[transition]);
          objective.model_transition.push_back(model_transition[transition]);
        }
        objective.mdp.end_choice();
        objective.model_choice.push_back(model_choice[choice]);
      }
    }
    objective.mdp.end_state();
  }
}

}  // namespace

Objective explore_product(const Application& application, const std::vector<Start>& starts) {
  return Explorer(application).run(starts);
}

ChoiceSet recurring_choices(const Automaton& automaton, const Objective& product) {
  if (!needs_recurrence(automaton)) return {};
  const Mdp& mdp = product.mdp;
  const auto marks_of = [&](StateId state) { return automaton.states[product.formula_state[state]].marks; };
  ChoiceSet recurring(mdp.choice_count());
  for (const Automaton::Condition& condition :
       product.complemented ? automaton.rejecting : automaton.accepting) {
    StateSet allowed(mdp.state_count());
    for (const StateId state : mdp.states()) {
      allowed[state] = !product.settled[state] && (marks_of(state) & condition.passing) == 0;
    }
    const auto [components, stays] = end_components(mdp, allowed);
    std::vector<std::uint64_t> marks(components.count());
    for (const StateId state : components.states) marks[components.of_state[state]] |= marks_of(state);
    for (const StateId state : components.states) {
      // Where components overlap, the first keeps the state, and a run that gets there stays in the first.
      if (!condition.is_met_by(marks[components.of_state[state]]) || has_any(mdp, state, recurring)) continue;
      for (const ChoiceId choice : mdp.choices(state)) recurring[choice] = stays[choice];
    }
  }
  return recurring;
}

Objective make_objective(const Application& application, const std::vector<Start>& starts) {
  Objective objective = explore_product(application, starts);
  const ChoiceSet recurring = recurring_choices(application.compiled.formula.automaton, objective);
  if (std::ranges::contains(recurring, true)) settle_owners(objective, recurring);
  return objective;
}

}  // namespace assay
