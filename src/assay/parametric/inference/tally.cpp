#include "assay/parametric/inference/tally.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "assay/base/names.hpp"
#include "assay/base/text.hpp"

namespace assay {
namespace {

std::string listed(std::vector<std::string> texts) {
  constexpr std::size_t most_listed = 6;
  if (texts.size() > most_listed) {
    texts.resize(most_listed);
    texts.emplace_back("...");
  }
  return joined(texts, " or ");
}

}  // namespace

RowTally::RowTally(const ParametricModel& model, const Observer& observer)
    : parametric_(model),
      model_(model.model),
      observer_(observer),
      is_ambiguous_(model_.mdp.choice_count()),
      tracker_(model_, observer),
      by_function_(model.functions.size()),
      planned_(model.functions.size()),
      by_transition_(model_.mdp.transition_count()),
      by_choice_(model_.mdp.choice_count()),
      exposure_(model_.is_timed() ? model.functions.size() : 0),
      parsed_(model) {
  if (observer.sees_states()) return;
  for (const ChoiceId choice : Indices<ChoiceId>{0, model_.mdp.choice_count()}) {
    std::set<OutputId> shown;
    for (const std::size_t transition : model_.mdp.transitions(choice)) {
      if (!shown.insert(observer.shown(model_.mdp.target[transition])).second)
        is_ambiguous_[choice] = can_lose_track_ = true;
    }
  }
  if (can_lose_track_ && model_.is_timed())
    throw InputError(
        "[[--observe]]: in a model with rates, the hidden variables must follow from the outputs");
  std::set<OutputId> shown;
  for (const Start& start : model_.starts) {
    if (shown.insert(observer.shown(start.state)).second) continue;
    throw InputError("[[--observe]]: several initial states show " +
                     observer.text(observer.shown(start.state)) +
                     ", and the model gives them no probabilities; let a first step choose among them");
  }
}

Likelihood RowTally::likelihood() const {
  Likelihood likelihood{by_function_.taken, exposure_, parsed_.size() == 0 ? nullptr : &parsed_,
                        parsed_.size()};
  for (std::size_t function = 0; function < likelihood.taken.size(); ++function) {
    if (!parametric_.functions[function].is_constant()) continue;
    likelihood.taken[function] = 0;
    if (!exposure_.empty()) likelihood.exposure[function] = 0;
  }
  return likelihood;
}

void RowTally::add(const Run& run, bool is_planned) {
  ++runs_;
  steps_ += run.cost();
  if (run.died && run.steps.empty()) return;
  StateId state = start(run.initial);
  for (std::size_t index = 0; index < run.steps.size();) {
    const ChoiceId choice = observer_.choice(state, run.steps[index].input);
    state = choice.exists() && is_ambiguous_[choice] ? follow_stretch(state, run, index, is_planned).front()
                                                     : follow(state, run, index++, is_planned);
  }
}

StateId RowTally::follow(StateId state, const Run& run, std::size_t index, bool is_planned) {
  const Mdp& mdp = model_.mdp;
  const Step step = run.steps[index];
  const auto is_shown = [&](StateId one) {
    return observer_.shown(one) == observer_.observation(step.output);
  };
  const ChoiceId choice = observer_.choice(state, step.input);
  if (!choice.exists()) {
    if (step.output == disabled_output || (observer_.is_deadlock(state) && is_shown(state))) return state;
    refuse({state}, step, index);
  }
  std::size_t transition = mdp.transitions(choice).first;
  while (!is_shown(mdp.target[transition])) {
    if (++transition == mdp.transitions(choice).last) refuse({state}, step, index);
  }
  if (++by_choice_[choice] == 1) ++rows_tried_;
  ++by_transition_[transition];
  double offered = 1;
  if (has_rates(parametric_, state)) {
    offered = sojourns_[state].emplace_back(sojourn(state, run, index));
    offer(choice, offered, exposure_);
  }
  for (FunctionCounts* counts : {&by_function_, &planned_}) {
    ++counts->taken[intensities(parametric_)[transition]];
    offer(choice, offered, counts->offered);
    offer(choice, 1, counts->met);
    if (!is_planned) break;
  }
  return mdp.target[transition];
}

/// Moves `index` on until the state is known again, or to the end of the run.
const Support& RowTally::follow_stretch(StateId state, const Run& run, std::size_t& index, bool is_planned) {
  Stretch stretch;
  const Support* support = &tracker_.support({state});
  do {
    const SupportStep& next = tracker_.after(*support, run.steps[index]);
    if (next.to->empty()) refuse(*support, run.steps[index], index);
    for (const StateId one : *support) {
      const ChoiceId choice = observer_.choice(one, next.step.input);
      const double share = 1 / static_cast<double>(support->size());
      if (choice.exists()) offer(choice, share, by_function_.met);
      if (choice.exists() && is_planned) offer(choice, share, planned_.met);
    }
    support = stretch.emplace_back(&next)->to;
  } while (++index < run.steps.size() && support->size() > 1);
  parsed_.add(stretch);
  if (is_planned) planned_stretches_.push_back(stretches_.size());
  stretches_.push_back(std::move(stretch));
  return *support;
}

double RowTally::sojourn(StateId state, const Run& run, std::size_t index) const {
  ASSAY_ASSERT(!run.measured.empty());
  const double time = run.measured_at(index + 1)[*find_measure(observer_.alphabet().measures, time_measure)];
  if (time >= 0 && std::isfinite(time)) return time;
  throw InputError(
      fmt::format("run {}, step {}: {} has rates, so the reply must say how long the system stayed there, as "
                  "in &time=0.37",
                  runs_, index + 1, observer_.text(observer_.shown(state))));
}

void RowTally::offer(ChoiceId choice, double amount, std::vector<double>& counts) const {
  for (const std::size_t transition : model_.mdp.transitions(choice))
    counts[intensities(parametric_)[transition]] += amount;
}

StateId RowTally::start(OutputId output) const {
  std::vector<std::string> expected;
  for (const Start& start : model_.starts) {
    if (observer_.shown(start.state) == observer_.observation(output)) return start.state;
    expected.push_back(observer_.text(observer_.shown(start.state)));
  }
  observer_.require_variables(output);
  throw InputError(
      fmt::format("the model rules out run {}, step 0: the reset gave {}, but the model expects {}", runs_,
                  abridged(observer_.alphabet().outputs[output]), listed(expected)));
}

void RowTally::refuse(const Support& states, Step step, std::size_t index) const {
  observer_.require_variables(step.output);
  std::vector<std::string> expected;
  for (const StateId state : states) {
    const ChoiceId choice = observer_.choice(state, step.input);
    if (!choice.exists()) continue;
    for (const std::size_t transition : model_.mdp.transitions(choice)) {
      const std::string& text = observer_.text(observer_.shown(model_.mdp.target[transition]));
      if (!std::ranges::contains(expected, text)) expected.push_back(text);
    }
  }
  if (expected.empty()) expected.push_back(fmt::format("{}, as it has no such input there", disabled_reply));
  throw InputError(fmt::format(
      "the model rules out run {}, step {}: in {}, `{}` gave {}, but the model expects {}", runs_, index + 1,
      observer_.text(observer_.shown(states.front())), abridged(observer_.alphabet().inputs[step.input]),
      abridged(observer_.alphabet().outputs[step.output]), listed(expected)));
}

}  // namespace assay
