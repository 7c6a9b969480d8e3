#include "assay/parametric/inference/contrast.hpp"

#include <algorithm>
#include <set>

#include "assay/parametric/inference/likelihood.hpp"

namespace assay {

Moments moments(const Functions& functions, const Sample& sample) {
  Moments result{std::vector<double>(functions.size()), std::vector<double>(functions.size())};
  std::vector<double> values(functions.size());
  for (std::size_t index = 0; index < sample.size(); ++index) {
    evaluate_functions(functions, sample.points[index], values);
    for (std::size_t function = 0; function < values.size(); ++function) {
      result.mean[function] += sample.weights[index] * values[function];
      result.variance[function] += sample.weights[index] * values[function] * values[function];
    }
  }
  for (std::size_t function = 0; function < values.size(); ++function) {
    const double square = result.mean[function] * result.mean[function];
    result.variance[function] = std::max(result.variance[function] - square, 0.0);
  }
  return result;
}

Contrast::Contrast(const Functions& functions, double p_holds, Sample holds, Sample fails,
                   std::vector<bool> matters)
    : p_holds(p_holds),
      holds(std::move(holds)),
      fails(std::move(fails)),
      if_holds(moments(functions, this->holds)),
      if_fails(moments(functions, this->fails)),
      matters(std::move(matters)) {}

double Contrast::tilt(std::size_t function) const {
  if (!matters[function] || !(mean(function) > 0)) return 0;
  return (if_holds.mean[function] - if_fails.mean[function]) / mean(function);
}

std::vector<std::vector<std::uint32_t>> parameters_read(const Functions& functions) {
  std::vector<std::vector<std::uint32_t>> read(functions.size());
  for (std::size_t id = 0; id < functions.size(); ++id) {
    const Function& function = functions[id];
    if (function.is_linear()) {
      for (const Function::Term& term : function.terms) read[id].push_back(term.parameter);
    } else {
      std::ranges::set_union(read[function.left], read[function.right], std::back_inserter(read[id]));
    }
  }
  return read;
}

std::vector<bool> functions_that_matter(const ParametricModel& model, std::vector<bool> influential) {
  const auto read = parameters_read(model.functions);
  const auto is_influential = [&](std::uint32_t parameter) -> bool { return influential[parameter]; };
  std::set<std::set<std::uint32_t>> companies;
  for (const ChoiceId choice : Indices<ChoiceId>{0, model.model.mdp.choice_count()}) {
    std::set<std::uint32_t> company;
    for (const std::size_t transition : model.model.mdp.transitions(choice)) {
      company.insert_range(read[intensities(model)[transition]]);
    }
    companies.insert(std::move(company));
  }
  for (std::vector<bool> before; before != influential;) {
    before = influential;
    for (const std::set<std::uint32_t>& company : companies) {
      if (std::ranges::none_of(company, is_influential)) continue;
      for (const std::uint32_t parameter : company) influential[parameter] = true;
    }
  }
  std::vector<bool> matters(read.size());
  for (const FunctionId function : intensities(model)) {
    matters[function] = std::ranges::any_of(read[function], is_influential);
  }
  return matters;
}

}  // namespace assay
