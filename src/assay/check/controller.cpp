#include "assay/check/controller.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "assay/check/operators.hpp"
#include "assay/language/property.hpp"
#include "assay/mdp/strategy.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

using Outlook = Automaton::Outlook;

/// The search for an example gives up after this many pairs of state and time.
constexpr std::size_t max_example_nodes = 1'000'000;

/// What the solution does in each state of the product, where accepting end components are not cut off.
class Play {
 public:
  Play(const Query& query, const Model& model, const Objective& objective, const Solution& solution)
      : compiled_(query.compiled()), objective_(objective), solution_(solution) {
    const Automaton& automaton = compiled_.formula.automaton;
    if (!automaton.accepting.empty() && !automaton.rejecting.empty()) {
      uncut_ = explore_product(apply_operator(compiled_, model, Untried::ignored), model.starts);
      recurring_ = recurring_choices(automaton, *uncut_);
    }
    const Mdp& mdp = objective.mdp;
    std::vector<bool> earns(objective.reward.begin(), objective.reward.end());
    if (compiled_.is_long_run() || (compiled_.is_reward() && objective.horizon))
      earns.assign(mdp.choice_count(), true);
    is_live_ = reach_possibly(mdp, Predecessors(mdp), StateSet(mdp.state_count(), true), objective.settled,
                              Direction::maximum, earns);
  }

  const Objective& product() const { return uncut_ ? *uncut_ : objective_; }

  Outlook outlook(StateId state) const {
    return compiled_.formula.automaton.states[objective_.memory[state]].outlook;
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

  std::vector<ChoiceRule> rules(StateId state) const {
    std::vector<ChoiceRule> rules = rules_of(solution_, state, objective_.horizon);
    for (ChoiceRule& rule : rules) rule.choices = choices(state, rule.from_time);
    return rules;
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

InputId input_of(const Model& model, const Product& product, ChoiceId choice) {
  const ChoiceId origin = product.model_choice[choice];
  return origin.exists() ? model.input[origin] : InputId();
}

/// Breadth first. With a horizon, a state counts anew at each time.
std::vector<std::string> example_run(const Model& model, const Play& play) {
  struct Visit {
    StateId state;
    std::uint32_t time = 0;
    std::size_t before = 0;
    ChoiceId choice;
  };
  const Objective& product = play.product();
  std::vector<Visit> visits;
  const auto words_of = [&](std::size_t at) -> std::vector<std::string> {
    for (std::vector<std::string> words;; at = visits[at].before) {
      words.push_back(output_text(model, product.model_state[visits[at].state]));
      if (!visits[at].choice.exists()) return {words.rbegin(), words.rend()};
      words.push_back(model.alphabet.inputs[input_of(model, product, visits[at].choice)]);
    }
  };

  std::vector<std::uint32_t> seen_until(product.mdp.state_count());
  for (const Start& start : product.starts) visits.push_back({start.state});
  for (std::size_t at = 0; at < std::min(visits.size(), max_example_nodes); ++at) {
    const auto [state, time, before, last_choice] = visits[at];
    const std::vector<ChoiceId> choices = play.choices(state, time);
    if ((choices.empty() || play.recurs(state)) && play.is_aim(state, time)) return words_of(at);
    for (const ChoiceId choice : choices) {
      if (!input_of(model, product, choice).exists()) continue;
      for (const std::size_t transition : product.mdp.transitions(choice)) {
        const StateId target = product.mdp.target[transition];
        if (product.mdp.probability[transition] == 0 || seen_until[target] > time) continue;
        seen_until[target] = product.horizon ? time + 1 : UINT32_MAX;
        visits.push_back({target, time + 1, at, choice});
      }
    }
  }
  return {};
}

/// The controller that follows `rules` on `mdp`, whose states and choices stand for the model's.
Controller assemble_controller(const Query& query, const Model& model, const Mdp& mdp,
                               const std::vector<Start>& starts, const StateSet& settled,
                               const std::function<StateId(StateId)>& model_state,
                               const std::function<InputId(ChoiceId)>& input,
                               const std::function<std::vector<ChoiceRule>(StateId)>& rules) {
  Alphabet alphabet = model.alphabet;
  const auto output_of = [&](StateId state) {
    const StateId origin = model_state(state);
    return model.output.empty() ? alphabet.outputs.intern(output_text(model, origin)) : model.output[origin];
  };
  Assembled assembled =
      assemble_strategy(mdp, starts,
                        {.input = input,
                         .output = [&](std::size_t transition) { return output_of(mdp.target[transition]); },
                         .first_output = [&](std::size_t start) { return output_of(starts[start].state); }},
                        [&](StateId state) {
                          return model.alphabet.inputs.size() > 0 ? rules(state) : std::vector<ChoiceRule>();
                        });
  Controller controller{
      std::move(assembled.strategy),
      {},
      std::ranges::all_of(assembled.mistaken_for, [&](StateId state) -> bool { return settled[state]; })};
  controller.strategy.alphabet = std::move(alphabet);
  // What a model or a property file defines is written out, so that runs can be judged without either.
  const Expr& node = query.compiled().node;
  controller.strategy.property = to_text(model.definitions ? resolve_for_outputs(node, model) : node);
  if (!node->details->counts_time) controller.strategy.rewards = query.rewards().texts();
  return controller;
}

/// By state: what the phases do, by a clock that counts units of `tick`.
std::vector<std::vector<ChoiceRule>> timed_rules(const Model& model, const std::vector<Phase>& phases,
                                                 double end, double tick) {
  std::vector<std::vector<ChoiceRule>> rules(model.mdp.state_count());
  const auto add = [&](StateId state, double time, ChoiceId choice) {
    std::vector<ChoiceRule>& own = rules[state];
    ChoiceRule rule{static_cast<std::uint32_t>(std::ceil(time / tick))};
    if (choice.exists()) rule.choices.push_back(choice);
    if (!own.empty() && own.back().from_time == rule.from_time) own.pop_back();
    if (own.empty() || own.back().choices != rule.choices) own.push_back(std::move(rule));
  };
  for (const Phase& phase : phases | std::views::reverse) {
    for (const StateId state : model.mdp.states()) {
      const ChoiceId choice = phase.best.empty() ? model.mdp.choices(state)[0] : phase.best[state];
      add(state, phase.start, phase.settled[state] ? ChoiceId() : choice);
    }
    for (const auto& [state, time, choice] : phase.solution.switches | std::views::reverse)
      add(state, phase.start + time, choice);
  }
  for (const StateId state : model.mdp.states()) {
    if (std::isfinite(end)) add(state, end + tick, {});
  }
  return rules;
}

}  // namespace

Controller make_controller(const Query& query, const Model& model, const Objective& objective,
                           const Solution& solution) {
  const Play play(query, model, objective, solution);
  const Objective& product = play.product();
  Controller controller = assemble_controller(
      query, model, product.mdp, product.starts, product.settled,
      [&](StateId state) { return product.model_state[state]; },
      [&](ChoiceId choice) { return input_of(model, product, choice); },
      [&](StateId state) { return play.rules(state); });
  controller.example_run = example_run(model, play);
  // Its rules do not change, but it says in what kind of time the property is to be judged.
  if (model.is_timed() && !objective.horizon) controller.strategy.tick = 1;
  return controller;
}

Controller make_timed_controller(const Query& query, const Model& model, double precision) {
  const Application application = apply_operator(query.compiled(), model, Untried::ignored);
  const std::vector<Phase> phases =
      timed_phases(application, model.starts, precision, Event::holding, Wanted::choices_too);
  const double end = query.compiled().total_bound->most;
  const double last = std::isfinite(end) ? end : phases.front().start;
  const double tick = std::pow(10, last > 0 ? std::ceil(std::log10(last)) - 9 : 0);
  const std::vector<std::vector<ChoiceRule>> rules = timed_rules(model, phases, end, tick);
  Controller controller = assemble_controller(
      query, model, model.mdp, model.starts, phases.back().settled, std::identity(),
      [&](ChoiceId choice) { return model.input[choice]; }, [&](StateId state) { return rules[state]; });
  controller.strategy.tick = tick;
  return controller;
}

}  // namespace assay
