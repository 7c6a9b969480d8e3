#include "assay/language/build.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/language/builder/explore.hpp"
#include "assay/language/compiled/algebra.hpp"

namespace assay {
namespace {

using language::Algebra;
using language::Exploration;
using language::Program;
using language::Undefined;

std::vector<double> values_of(const std::vector<FunctionId>& ids, const auto& value_of) {
  std::vector<double> values;
  values.reserve(ids.size());
  for (const FunctionId id : ids) values.push_back(value_of(id));
  return values;
}

void set_rewards(Model& model, const std::vector<RewardFunctions>& rewards, const auto& value_of) {
  for (std::size_t at = 0; at < rewards.size(); ++at) {
    model.rewards[at].of_state = values_of(rewards[at].of_state, value_of);
    model.rewards[at].of_choice = values_of(rewards[at].of_choice, value_of);
  }
}

/// Exploring leaves rates in the place of probabilities, and marks the states that have them.
void divide_by_exit_rates(Model& model) {
  Mdp& mdp = model.mdp;
  for (std::size_t state = 0; state < model.exit_rate.size(); ++state) {
    if (model.exit_rate[state] == 0) continue;
    const ChoiceId choice(mdp.first_choice[state]);
    double sum = 0;
    for (const std::size_t transition : mdp.transitions(choice)) sum += mdp.probability[transition];
    for (const std::size_t transition : mdp.transitions(choice)) mdp.probability[transition] /= sum;
    for (Rewards& rewards : model.rewards) {
      if (!rewards.of_choice.empty()) rewards.of_choice[choice] /= sum;
    }
    model.exit_rate[state] = sum;
  }
}

/// The same for functions.
void divide_by_exit_rates(ParametricModel& parametric, const Model& model, Algebra& algebra) {
  if (model.is_timed()) parametric.rate = parametric.probability;
  for (std::size_t state = 0; state < model.exit_rate.size(); ++state) {
    FunctionId& sum = parametric.exit_rate.emplace_back(Algebra::zero);
    if (model.exit_rate[state] == 0) continue;
    const ChoiceId choice(model.mdp.first_choice[state]);
    const auto divide = [&](FunctionId& rate) {
      rate = rate == sum ? Algebra::one : algebra.combine(Function::Kind::quotient, rate, sum);
    };
    for (const std::size_t transition : model.mdp.transitions(choice))
      sum = algebra.add(sum, parametric.rate[transition]);
    for (const std::size_t transition : model.mdp.transitions(choice))
      divide(parametric.probability[transition]);
    for (RewardFunctions& rewards : parametric.rewards) {
      if (!rewards.of_choice.empty()) divide(rewards.of_choice[choice]);
    }
  }
}

/// Gives an explored model its numbers, with 1 for whatever depends on parameters.
Model completed(Program program, Exploration found) {
  Model model = std::move(found.model);
  const Algebra& algebra = *found.numbers.algebra;
  std::vector<double> values(algebra.functions().size(), 1);
  for (const FunctionId id : Indices<FunctionId>{0, values.size()}) {
    if (algebra.is_constant(id)) values[id] = algebra.value(id);
  }
  const auto value_of = [&](FunctionId id) { return values[id]; };
  model.mdp.probability = values_of(found.numbers.probability, value_of);
  for (const auto& structure : program.rewards) model.rewards.push_back({structure.name.text});
  set_rewards(model, found.numbers.rewards, value_of);
  divide_by_exit_rates(model);
  if (model.is_timed()) model.alphabet.measures = {{std::string(time_measure), 0}};
  program.definitions.numbers = std::move(found.numbers);
  model.definitions = std::make_shared<const Definitions>(std::move(program.definitions));
  return model;
}

void for_each_id(ParametricModel& parametric, const auto& visit) {
  std::ranges::for_each(parametric.probability, visit);
  std::ranges::for_each(parametric.branches, visit);
  std::ranges::for_each(parametric.rate, visit);
  std::ranges::for_each(parametric.exit_rate, visit);
  for (RewardFunctions& rewards : parametric.rewards) {
    std::ranges::for_each(rewards.of_state, visit);
    std::ranges::for_each(rewards.of_choice, visit);
  }
}

/// Building leaves partial sums behind, which would be evaluated at every point for nothing.
void keep_used_functions(ParametricModel& parametric, const Functions& all) {
  std::vector<bool> is_used(all.size());
  for_each_id(parametric, [&](FunctionId id) { is_used[id] = true; });
  for (std::size_t id = all.size(); id-- > 0;) {
    if (is_used[id] && !all[id].is_linear()) is_used[all[id].left] = is_used[all[id].right] = true;
  }
  std::vector<FunctionId> new_id(all.size());
  for (std::size_t id = 0; id < all.size(); ++id) {
    if (!is_used[id]) continue;
    new_id[id] = FunctionId(parametric.functions.size());
    Function& kept = parametric.functions.emplace_back(all[id]);
    if (kept.is_linear()) continue;
    kept.left = new_id[kept.left];
    kept.right = new_id[kept.right];
  }
  for_each_id(parametric, [&](FunctionId& id) { id = new_id[id]; });
}

void make_open_rows_uniform(ParametricModel& parametric) {
  Mdp& mdp = parametric.model.mdp;
  for (std::size_t choice = 0; choice < mdp.choice_count(); ++choice) {
    const auto row = mdp.transitions(ChoiceId(choice));
    bool is_open = false;
    for (const std::size_t at : row)
      is_open |= !parametric.functions[parametric.probability[at]].is_constant();
    if (is_open) std::fill_n(&mdp.probability[row.first], row.size(), 1.0 / row.size());
  }
}

/// For a state whose rates are all 0 at this point.
void make_deadlock(Model& model, StateId state, ChoiceId choice) {
  model.mdp.add_transition(state, model.exit_rate[state] = 1);
  model.input[choice] = {};
  for (Rewards& rewards : model.rewards) {
    if (!rewards.of_choice.empty()) rewards.of_choice[choice] = 0;
  }
}

}  // namespace

Model build_model(Source file, const Constants& constants, const BuildLimits& limits) {
  Program program = read_program(std::move(file), constants, Undefined::refused);
  Exploration found = explore(program, limits);
  return completed(std::move(program), std::move(found));
}

std::vector<std::string> defined_names(Source file) {
  const language::Declarations declarations = language::parse_model(std::move(file)).declarations;
  std::vector<std::string> names;
  for (const auto* list : {&declarations.constants, &declarations.formulas}) {
    for (const language::Declaration& declaration : *list) names.push_back(declaration.name.text);
  }
  return names;
}

Model outline_model(Source file, const Constants& constants) {
  Program program = read_program(std::move(file), constants, Undefined::parameter);
  Model model{.is_chain = program.is_chain, .valuations = std::move(program.layout)};
  if (program.is_timed) model.exit_rate = {1};
  for (const auto& [name, holds] : program.definitions.labels) model.labels[name];
  model.definitions = std::make_shared<const Definitions>(std::move(program.definitions));
  return model;
}

Model build_simulated_model(Source file, const Constants& constants, const Constants& truth) {
  Constants all = constants;
  for (const auto& [name, value] : truth) {
    if (!all.emplace(name, value).second) {
      throw InputError(value->where, fmt::format("'{}' is given with [[--const]] as well", name));
    }
  }
  Model model = build_model(std::move(file), all);
  model.has_parameters = !truth.empty();
  return model;
}

ParametricModel build_parametric_model(Source file, const Constants& constants) {
  Program program = read_program(std::move(file), constants, Undefined::parameter);
  Exploration found = explore(program, {});
  ParametricModel parametric{.parameters = program.parameters,
                             .probability = found.numbers.probability,
                             .rewards = found.numbers.rewards,
                             .branches = found.parametric_branches};
  divide_by_exit_rates(parametric, found.model, *found.numbers.algebra);
  keep_used_functions(parametric, found.numbers.algebra->functions());
  parametric.model = completed(std::move(program), std::move(found));
  parametric.model.has_parameters = true;
  make_open_rows_uniform(parametric);
  return parametric;
}

Model instantiate(const ParametricModel& parametric, std::span<const double> point) {
  std::vector<double> values(parametric.functions.size());
  evaluate_functions(parametric.functions, point, values);
  const Mdp& graph = parametric.model.mdp;
  Model model = parametric.model;
  model.mdp = {.first_choice = graph.first_choice};
  const auto value_of = [&](FunctionId id) { return values[id]; };
  set_rewards(model, parametric.rewards, value_of);
  for (const StateId state : graph.states()) {
    const bool has_rates = model.is_timed() && model.exit_rate[state] > 0;
    if (has_rates) model.exit_rate[state] = values[parametric.exit_rate[state]];
    for (const ChoiceId choice : graph.choices(state)) {
      if (has_rates && model.exit_rate[state] == 0) {
        make_deadlock(model, state, choice);
      } else {
        for (const std::size_t at : graph.transitions(choice)) {
          const double probability = values[parametric.probability[at]];
          if (probability > 0) model.mdp.add_transition(graph.target[at], probability);
        }
      }
      model.mdp.end_choice();
    }
  }
  return model;
}

}  // namespace assay
