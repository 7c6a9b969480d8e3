#include "assay/parametric/inference/fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/model/output.hpp"
#include "assay/parametric/inference/contrast.hpp"
#include "assay/stats/tails.hpp"

namespace assay {
namespace {

/// Cochran's rule: the deviance follows its chi-squared law once this many of each outcome are expected.
constexpr double least_expected = 5;
constexpr std::size_t most_named = 4;
/// Further rows are named if they are as odd as this by themselves.
constexpr double odd_enough_to_name = 0.001;

/// Adds up the deviations of many commands, which finds those too slight to show singly. Fitted parameters
/// are not taken off the degrees of freedom, as they may not all be identified.
class Deviance {
 public:
  void add(const std::vector<Deviation>& outcomes) {
    const auto is_thin = [](const Deviation& one) { return one.trials * one.probability < least_expected; };
    if (outcomes.empty() || std::ranges::any_of(outcomes, is_thin)) return;
    for (const Deviation& one : outcomes) {
      if (one.count > 0) sum_ += 2 * one.count * std::log(one.count / (one.trials * one.probability));
    }
    freedom_ += static_cast<double>(outcomes.size() - 1);
  }
  double p_value() const { return freedom_ == 0 ? 1 : chi_squared_tail(sum_, freedom_); }

 private:
  double sum_ = 0;
  double freedom_ = 0;
};

}  // namespace

FitTest::FitTest(const ParametricModel& model) : model_(model) {
  using Key = std::vector<std::size_t>;
  std::map<Key, std::vector<ChoiceId>> by_command;
  std::map<Key, std::vector<ChoiceId>> by_probabilities;
  for (const ChoiceId choice : Indices<ChoiceId>{0, model.model.mdp.choice_count()}) {
    Key key = outcomes(choice);
    if (key.size() == 1) continue;
    for (std::size_t& part : key) part = model.probability[part];
    poolings_[0].push_back({choice});
    by_probabilities[key].push_back(choice);
    key.push_back(model.model.input[choice]);
    by_command[key].push_back(choice);
  }
  for (auto& [key, rows] : by_command) poolings_[1].push_back(std::move(rows));
  for (auto& [key, rows] : by_probabilities) poolings_[2].push_back(std::move(rows));
}

/// A row's transitions, in an order that like rows share.
std::vector<std::size_t> FitTest::outcomes(ChoiceId choice) const {
  std::vector<std::size_t> transitions;
  for (const std::size_t transition : model_.model.mdp.transitions(choice)) transitions.push_back(transition);
  std::ranges::sort(transitions, {},
                    [&](std::size_t one) { return std::pair(model_.probability[one], one); });
  return transitions;
}

/// One deviation for each outcome, without the rows. None if they were never tried.
std::vector<Deviation> FitTest::compare(const std::vector<ChoiceId>& rows, const RowTally& tally,
                                        std::span<const double> values) const {
  const ChoiceId example = std::ranges::max(rows, {}, [&](ChoiceId row) { return tally.by_choice()[row]; });
  if (tally.by_choice()[example] == 0) return {};
  std::vector<Deviation> deviations;
  for (const std::size_t transition : outcomes(example)) {
    deviations.push_back({.example = example,
                          .transition = transition,
                          .probability = values[model_.probability[transition]]});
  }
  for (const ChoiceId row : rows) {
    if (tally.by_choice()[row] == 0) continue;
    const std::vector<std::size_t> transitions = outcomes(row);
    for (std::size_t outcome = 0; outcome < transitions.size(); ++outcome) {
      deviations[outcome].count += tally.by_transition()[transitions[outcome]];
      deviations[outcome].trials += tally.by_choice()[row];
    }
  }
  const double tails = deviations.size() == 2 ? 2 : 2 * static_cast<double>(deviations.size());
  for (Deviation& one : deviations)
    one.p_value = tails * binomial_tail(one.count, one.trials, one.probability);
  return deviations;
}

Misfit FitTest::assess(const RowTally& tally, std::span<const double> values) const {
  std::vector<Deviation> oddest;
  Deviance deviance;
  double least = 1;
  for (const auto& pooling : poolings_) {
    const std::size_t first = oddest.size();
    for (const std::vector<ChoiceId>& rows : pooling) {
      const std::vector<Deviation> deviations = compare(rows, tally, values);
      if (deviations.empty()) continue;
      if (&pooling == &commands()) deviance.add(deviations);
      oddest.push_back(std::ranges::min(deviations, {}, &Deviation::p_value));
      oddest.back().rows = rows;
    }
    for (const Deviation& one : std::span(oddest).subspan(first)) {
      least = std::min(least, one.p_value * static_cast<double>(oddest.size() - first));
    }
  }
  const auto families = static_cast<double>(poolings_.size() + 1);
  return {std::min(families * std::min(least, deviance.p_value()), 1.0), worth_naming(std::move(oddest))};
}

std::vector<Deviation> FitTest::hints(const RowTally& tally, std::span<const double> values, double level,
                                      double most_trials) const {
  std::vector<Deviation> odd;
  const auto test = [&](const std::vector<ChoiceId>& rows, double below) {
    const std::vector<Deviation> deviations = compare(rows, tally, values);
    if (deviations.empty()) return;
    const Deviation& oddest = *std::ranges::min_element(deviations, {}, &Deviation::p_value);
    if (oddest.trials < most_trials && oddest.p_value < below) odd.emplace_back(oddest).rows = rows;
  };
  for (const std::vector<ChoiceId>& rows : commands()) {
    test(rows, level);
    if (rows.size() == 1) continue;
    for (const ChoiceId row : rows) {
      if (tally.by_choice()[row] > 0) test({row}, level / static_cast<double>(2 * rows.size()));
    }
  }
  return odd;
}

std::vector<Deviation> FitTest::worth_naming(std::vector<Deviation> deviations) const {
  // A pool of several commands has no one name, and shows nothing that its commands do not.
  std::erase_if(deviations, [&](const Deviation& one) {
    const auto differs = [&](ChoiceId row) {
      return model_.model.input[row] != model_.model.input[one.example];
    };
    return std::ranges::any_of(one.rows, differs);
  });
  std::ranges::stable_sort(deviations, {}, &Deviation::p_value);
  const auto read = parameters_read(model_.functions);
  const auto parameters = [&](const Deviation& one) -> auto& {
    return read[model_.probability[one.transition]];
  };
  std::vector<Deviation> named;
  std::vector<bool> is_named(model_.model.mdp.choice_count());
  const auto name_those = [&](auto is_wanted) {
    for (const Deviation& one : deviations) {
      if (named.size() == most_named || !is_wanted(one)) continue;
      if (std::ranges::any_of(one.rows, [&](ChoiceId row) -> bool { return is_named[row]; })) continue;
      for (const ChoiceId row : one.rows) is_named[row] = true;
      named.push_back(one);
    }
  };
  name_those([&](const Deviation& one) { return named.empty() || one.p_value < odd_enough_to_name; });
  std::ranges::stable_sort(deviations, std::greater(), &Deviation::trials);
  name_those([&](const Deviation& one) {
    return named.size() == 1 &&
           std::ranges::find_first_of(parameters(one), parameters(named[0])) != parameters(one).end();
  });
  return named;
}

std::string describe(const Deviation& deviation, const ParametricModel& parametric) {
  const Model& model = parametric.model;
  const auto after = std::ranges::upper_bound(model.mdp.first_choice, std::size_t{deviation.example});
  const StateId state(after - model.mdp.first_choice.begin() - 1);
  const FunctionId function = parametric.probability[deviation.transition];
  const std::string name = parametric.functions[function].is_constant()
                               ? ""
                               : function_text(parametric.functions, function, parametric.parameters) + " = ";
  return fmt::format(
      "`{}` led from {} to {}{} in {:.0f} of {:.0f} tries ({:.3g}), where the model has {}{:.3g}",
      model.alphabet.inputs[model.input[deviation.example]], output_text(model, state),
      output_text(model, model.mdp.target[deviation.transition]),
      deviation.rows.size() > 1 ? ", or likewise from other states," : "", deviation.count, deviation.trials,
      deviation.count / deviation.trials, name, deviation.probability);
}

}  // namespace assay
