#include "assay/parametric/inference/tally.hpp"

#include <fmt/format.h>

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
      by_function_(model.functions.size()),
      planned_(model.functions.size()),
      by_transition_(model_.mdp.transition_count()),
      by_choice_(model_.mdp.choice_count()) {}

void RowTally::add(const Run& run, bool is_planned) {
  const Mdp& mdp = model_.mdp;
  ++runs_;
  steps_ += run.cost();
  StateId state = start(run.initial);
  for (std::size_t index = 0; index < run.steps.size(); ++index) {
    const Step step = run.steps[index];
    const auto is_shown = [&](StateId one) {
      return observer_.shown(one) == observer_.observation(step.output);
    };
    const ChoiceId choice = observer_.choice(state, step.input);
    if (!choice.exists()) {
      const bool is_deadlock = !model_.input[mdp.choices(state)[0]].exists();
      if (step.output == disabled_output || (is_deadlock && is_shown(state))) continue;
      refuse(state, step, index + 1);
    }
    std::size_t transition = mdp.transitions(choice).first;
    while (!is_shown(mdp.target[transition])) {
      if (++transition == mdp.transitions(choice).last) refuse(state, step, index + 1);
    }
    ++by_choice_[choice];
    ++by_transition_[transition];
    count(choice, transition, by_function_);
    if (is_planned) count(choice, transition, planned_);
    state = mdp.target[transition];
  }
}

void RowTally::count(ChoiceId choice, std::size_t transition, FunctionCounts& counts) const {
  ++counts.taken[parametric_.probability[transition]];
  for (const std::size_t other : model_.mdp.transitions(choice))
    ++counts.offered[parametric_.probability[other]];
}

StateId RowTally::start(OutputId output) const {
  std::vector<std::string> expected;
  for (const Start& start : model_.starts) {
    if (observer_.shown(start.state) == observer_.observation(output)) return start.state;
    expected.push_back(observer_.text(observer_.shown(start.state)));
  }
  throw InputError(
      fmt::format("the model rules out run {}, step 0: the reset gave {}, but the model expects {}", runs_,
                  abridged(observer_.alphabet().outputs[output]), listed(expected)));
}

void RowTally::refuse(StateId state, Step step, std::size_t number) const {
  std::vector<std::string> expected;
  if (const ChoiceId choice = observer_.choice(state, step.input); choice.exists()) {
    for (const std::size_t transition : model_.mdp.transitions(choice))
      expected.push_back(observer_.text(observer_.shown(model_.mdp.target[transition])));
  } else {
    expected.push_back(fmt::format("{}, as it has no such input there", disabled_reply));
  }
  throw InputError(fmt::format(
      "the model rules out run {}, step {}: in {}, `{}` gave {}, but the model expects {}", runs_, number,
      observer_.text(observer_.shown(state)), abridged(observer_.alphabet().inputs[step.input]),
      abridged(observer_.alphabet().outputs[step.output]), listed(expected)));
}

}  // namespace assay
