#include "assay/parametric/design/designs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/base/text.hpp"

namespace assay {
namespace {

/// The weight of doubt within a side. It keeps the design going where a side lies all round the other, so
/// that their means agree, and is small enough to cost little elsewhere.
constexpr double spread_weight = 0.02;
/// The published gain vanishes at a confidence of exactly 1.
constexpr double least_doubt = 1e-6;

Indices<ChoiceId> all_choices(const ParametricModel& model) {
  return {0, model.model.mdp.choice_count()};
}

/// By choice: the mean time that it takes, or none without rates.
std::vector<std::optional<double>> mean_stays(const Study& study) {
  const ParametricModel& model = study.model();
  std::vector<std::optional<double>> stays(model.model.mdp.choice_count());
  for (const StateId state : model.model.mdp.states()) {
    if (has_rates(model, state))
      stays[model.model.mdp.choices(state)[0]] = 1 / study.mean_values()[model.exit_rate[state]];
  }
  return stays;
}

/// By function: its term of the chi-squared distance between the rows of the two sides. The largest is 1.
std::vector<double> separation(const Contrast& contrast) {
  std::vector<double> terms(contrast.matters.size());
  for (std::size_t function = 0; function < terms.size(); ++function) {
    const double mean = contrast.mean(function);
    if (!contrast.matters[function] || !(mean > 0)) continue;
    const double spread = contrast.if_holds.variance[function] + contrast.if_fails.variance[function];
    terms[function] =
        mean * contrast.tilt(function) * contrast.tilt(function) + spread_weight * spread / mean;
  }
  const double largest = std::ranges::max(terms);
  for (double& term : terms) term = largest > 0 ? term / largest : 0;
  return terms;
}

std::optional<Route> at_random(const Study& study, std::span<const Contrast* const> /*contrasts*/) {
  return Planner(study).at_random();
}

/// Evidence between two hypotheses grows fastest on the rows where they differ most (Chernoff, 1959).
std::optional<Route> by_separation(const Study& study, std::span<const Contrast* const> contrasts) {
  if (contrasts.empty()) return at_random(study, contrasts);
  if (study.tally().can_lose_track()) {
    // The properties take turns, since each has beliefs of its own.
    const Contrast& contrast = *contrasts[study.tally().stretches().size() % contrasts.size()];
    const BeliefMdp beliefs = belief_mdp(study, contrast.if_holds.mean, contrast.if_fails.mean);
    const Planner planner(study, beliefs);
    return planner.richest(beliefs.separation).or_else([&] { return planner.at_random(); });
  }
  const ParametricModel& model = study.model();
  std::vector<double> rewards(all_choices(model).size());
  const auto stays = mean_stays(study);
  for (const Contrast* contrast : contrasts) {
    const std::vector<double> terms = separation(*contrast);
    for (const ChoiceId choice : all_choices(model)) {
      for (const std::size_t transition : model.model.mdp.transitions(choice)) {
        rewards[choice] += stays[choice].value_or(1) * terms[intensities(model)[transition]];
      }
    }
  }
  return Planner(study).richest(rewards);
}

/// The expected counts of one try of a row, and times, by function.
using ExpectedCounts = std::map<FunctionId, std::pair<double, double>>;

/// For each row, the mean over the sample of the likelihood of its expected counts.
std::vector<double> mean_likelihoods(const Functions& functions, const Sample& sample,
                                     const std::vector<ExpectedCounts>& rows) {
  std::vector<double> means(rows.size());
  std::vector<double> values(functions.size());
  for (std::size_t index = 0; index < sample.size(); ++index) {
    evaluate_functions(functions, sample.points[index], values);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      double likelihood = 1;
      for (const auto& [function, expected] : rows[row])
        likelihood *=
            std::pow(values[function], expected.first) * std::exp(-values[function] * expected.second);
      means[row] += sample.weights[index] * likelihood;
    }
  }
  return means;
}

/// Polgreen, Wijesuriya, Haesaert and Abate (2017): a row gains what its expected counts would add to the
/// confidence's distance from a half. That is often negative on every row with a parameter, so that no data
/// would ever come; then the size of the change in confidence is the gain.
std::optional<Route> by_confidence_gain(const Study& study, std::span<const Contrast* const> contrasts) {
  const ParametricModel& model = study.model();
  const Planner planner(study);
  std::map<ExpectedCounts, std::size_t> numbers;
  std::vector<ExpectedCounts> rows;
  std::vector<std::size_t> row_of;
  const auto stays = mean_stays(study);
  for (const ChoiceId choice : all_choices(model)) {
    ExpectedCounts row;
    for (const std::size_t transition : model.model.mdp.transitions(choice)) {
      const FunctionId function = intensities(model)[transition];
      if (model.functions[function].is_constant()) continue;
      row[function].first += planner.mdp().probability[transition];
      row[function].second += stays[choice].value_or(0);
    }
    const auto [known, is_new] = numbers.emplace(row, rows.size());
    if (is_new) rows.push_back(row);
    row_of.push_back(known->second);
  }
  std::vector<double> gains(row_of.size());
  std::vector<double> changes(row_of.size());
  for (const Contrast* contrast : contrasts) {
    const double confidence = std::clamp(contrast->p_holds, least_doubt, 1 - least_doubt);
    const std::vector<double> if_holds = mean_likelihoods(model.functions, contrast->holds, rows);
    const std::vector<double> if_fails = mean_likelihoods(model.functions, contrast->fails, rows);
    for (std::size_t choice = 0; choice < row_of.size(); ++choice) {
      const std::size_t row = row_of[choice];
      if (std::ranges::none_of(rows[row],
                               [&](const auto& count) -> bool { return contrast->matters[count.first]; })) {
        continue;
      }
      const double predicted =
          confidence * if_holds[row] / (confidence * if_holds[row] + (1 - confidence) * if_fails[row]);
      gains[choice] += std::abs(0.5 - predicted) - std::abs(0.5 - confidence);
      changes[choice] += std::abs(predicted - confidence);
    }
  }
  if (auto route = planner.memoryless(gains)) return route;
  if (auto route = planner.memoryless(changes)) return route;
  return planner.at_random();
}

}  // namespace

ParametricDesign parametric_design(std::string_view name) {
  if (name == "auto") return by_separation;
  if (name == "confidence-gain") return by_confidence_gain;
  if (name == "random") return at_random;
  throw InputError(fmt::format(
      "with [[--model]], [[--design]] is auto, confidence-gain or random, and not `{}`", abridged(name)));
}

}  // namespace assay
