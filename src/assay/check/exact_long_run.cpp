#include "assay/check/exact_numbers.hpp"
#include "assay/mdp/gain/policy_iteration.hpp"
#include "assay/mdp/gain/recurrent.hpp"

namespace assay {
namespace {

std::optional<Rational> exact_gain(const Objective& product, const ExactNumbers& numbers,
                                   const Recurrent& part, Effort& effort) {
  const int sign = product.direction == Direction::maximum ? 1 : -1;
  std::vector<Rational> probability;
  std::vector<Rational> reward;
  std::vector<Rational> duration;
  std::vector<ChoiceId> policy;
  for (const StateId state : part.mdp.states()) {
    const StateId origin = part.state_origin[state];
    duration.push_back(numbers.sojourn(origin));
    policy.push_back(part.mdp.choices(state)[0]);
    for (const ChoiceId choice : part.mdp.choices(state)) {
      reward.emplace_back(sign * numbers.reward(origin, part.choice_origin[choice]));
      for (const std::size_t transition : product.mdp.transitions(part.choice_origin[choice])) {
        probability.push_back(numbers.probability(transition));
      }
    }
  }
  const auto found =
      maximise_gain<Rational>({part.mdp, probability, reward, duration}, policy, Rational(0), effort);
  return found ? std::optional(Rational(sign * found->gain)) : std::nullopt;
}

}  // namespace

std::vector<std::optional<Rational>> exact_long_run(const Application& application,
                                                    const Objective& product) {
  const Mdp& mdp = product.mdp;
  const ExactNumbers numbers(application, product);
  const EndComponents ends = recurrent_parts(mdp);
  Effort effort{max_exact_operations};

  Mdp graph = with_stops(mdp, ends.components);
  const StateId exit(graph.state_count());
  std::fill(graph.target.end() - ends.components.count(), graph.target.end(), exit);
  graph.end_state();
  EquationsIn<Rational> equations{graph, std::vector<Rational>(graph.transition_count(), 1),
                                  std::vector<Rational>(graph.choice_count()), product.direction};
  for (const StateId state : mdp.states()) {
    std::size_t at = graph.first_transition[graph.first_choice[state]];
    for (const ChoiceId choice : mdp.choices(state)) {
      for (const std::size_t transition : mdp.transitions(choice))
        equations.probability[at++] = numbers.probability(transition);
    }
  }
  std::vector<StateId> local;
  for (std::size_t component = 0; component < ends.components.count(); ++component) {
    const auto gain = exact_gain(product, numbers, cut_out(mdp, ends, component, local), effort);
    if (!gain) refuse_as_too_close(application);
    equations.gain[graph.first_choice[mdp.state_count() + component]] = *gain;
  }

  StateSet is_exit(graph.state_count());
  is_exit[exit] = true;
  const ChoiceSet all(graph.choice_count(), true);
  std::vector<ChoiceId> policy = choices_towards(graph, Predecessors(graph), is_exit, all);
  const auto values = iterate_policy(equations, policy, all, Rational(0), effort);
  if (!values) refuse_as_too_close(application);
  std::vector<std::optional<Rational>> found;
  found.reserve(product.starts.size());
  for (const Start& start : product.starts) found.emplace_back((*values)[start.state]);
  return found;
}

}  // namespace assay
