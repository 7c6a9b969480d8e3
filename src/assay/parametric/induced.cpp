#include "assay/parametric/induced.hpp"

#include <algorithm>
#include <map>

#include "assay/workload/induced_chain.hpp"

namespace assay {
namespace {

/// The weight of each function in a sum.
using Mixture = std::map<FunctionId, double>;

/// Adds weighted sums to a model's functions.
class Mixer {
 public:
  explicit Mixer(Functions& functions) : functions_(functions) {}

  FunctionId operator()(const Mixture& mixture) {
    if (mixture.size() == 1 && mixture.begin()->second == 1) return mixture.begin()->first;
    FunctionId& id = known_[mixture];
    if (!id.exists()) id = sum_of(mixture);
    return id;
  }

 private:
  FunctionId add(Function function) {
    functions_.push_back(std::move(function));
    return FunctionId(functions_.size() - 1);
  }

  /// What is linear stays so, since its bounds on a box are exact.
  FunctionId sum_of(const Mixture& mixture) {
    Function linear;
    std::map<std::uint32_t, double> coefficients;
    for (const auto& [id, weight] : mixture) {
      linear.constant += weight * functions_[id].constant;
      for (const auto [parameter, coefficient] : functions_[id].terms)
        coefficients[parameter] += weight * coefficient;
    }
    for (const auto [parameter, coefficient] : coefficients) {
      if (coefficient != 0) linear.terms.push_back({parameter, coefficient});
    }
    FunctionId sum = add(std::move(linear));
    for (const auto& [id, weight] : mixture) {
      if (functions_[id].is_linear()) continue;
      const FunctionId part =
          add({.kind = Function::Kind::product, .left = add({.constant = weight}), .right = id});
      sum = add({.kind = Function::Kind::sum, .left = sum, .right = part});
    }
    return sum;
  }

  Functions& functions_;
  std::map<Mixture, FunctionId> known_;
};

}  // namespace

ParametricModel induced_model(const ParametricModel& model, const Strategy& workload) {
  InducedChain chain = induced_chain(model.model, workload);
  ParametricModel induced{
      .model = std::move(chain.model), .parameters = model.parameters, .functions = model.functions};
  induced.branches = model.branches;
  induced.rewards.resize(model.rewards.size());
  const FunctionId certain(induced.functions.size());
  induced.functions.push_back({.constant = 1});
  Mixer mix(induced.functions);

  const Mdp& mdp = induced.model.mdp;
  const auto& first_transition = model.model.mdp.first_transition;
  auto term = chain.terms.begin();
  for (const StateId state : mdp.states()) {
    std::map<std::size_t, double> chance_of_choice;
    for (const std::size_t transition : mdp.transitions(mdp.choices(state)[0])) {
      Mixture mixture;
      Mixture rate;
      for (; term != chain.terms.end() && term->transition == transition; ++term) {
        mixture[model.probability[term->model_transition]] += term->weight;
        if (!model.rate.empty()) rate[model.rate[term->model_transition]] += term->weight;
        const auto after = std::ranges::upper_bound(first_transition, term->model_transition);
        chance_of_choice[after - first_transition.begin() - 1] = term->weight;
      }
      induced.probability.push_back(mixture.empty() ? certain : mix(mixture));
      if (!model.rate.empty()) induced.rate.push_back(rate.empty() ? certain : mix(rate));
    }
    if (!model.rate.empty()) induced.exit_rate.push_back(model.exit_rate[chain.model_state[state]]);
    for (std::size_t index = 0; index < model.rewards.size(); ++index) {
      const auto& [of_state, of_choice, is_averaged] = model.rewards[index];
      if (!of_state.empty()) induced.rewards[index].of_state.push_back(of_state[chain.model_state[state]]);
      if (of_choice.empty()) continue;
      Mixture mixture;
      for (const auto [choice, chance] : chance_of_choice) mixture[of_choice[choice]] += chance;
      induced.rewards[index].of_choice.push_back(mix(mixture));
    }
  }
  return induced;
}

}  // namespace assay
