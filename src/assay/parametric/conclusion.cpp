#include "assay/parametric/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "assay/base/names.hpp"
#include "assay/check/check.hpp"
#include "assay/parametric/feasible_set.hpp"
#include "assay/parametric/inference/identify.hpp"

namespace assay {
namespace {

constexpr std::size_t reported_draws = 1000;
/// A verdict comes when the value is z standard deviations from the threshold, where z²/2 is log(1/α) and
/// this many nats. The first is fitted to the benchmarks' campaigns; the second gives a normal quantile.
constexpr double safe_nats = 0.5;
constexpr double posterior_nats = -1.65;
/// The distance between a normal distribution's quartiles, in standard deviations.
constexpr double quartile_distance = 1.349;
/// A verdict that looks due already takes about this share more.
constexpr double least_further_share = 0.25;

std::string names_of(const std::vector<std::uint32_t>& parameters, const ParametricModel& model) {
  std::string text;
  for (std::size_t index = 0; index < parameters.size(); ++index) {
    if (index > 0) text += index + 1 == parameters.size() ? " and " : ", ";
    text += model.parameters[parameters[index]];
  }
  return text;
}

std::string misfit_reason(const Study& study) {
  std::vector<std::string> clauses;
  if (!study.misfit().clause.empty()) {
    clauses.push_back(study.misfit().clause);
  } else {
    for (const Deviation& deviation : study.misfit().deviations)
      clauses.push_back(describe(deviation, study.model()));
  }
  return fmt::format(
      "The model does not fit the runs for any value of its parameters in their ranges, so its numbers "
      "cannot be trusted: {}.",
      joined(clauses, "; "));
}

bool has_met_parameter(const Study& study) {
  const std::vector<double>& met = study.tally().by_function().met;
  return std::ranges::any_of(intensities(study.model()), [&](FunctionId function) {
    return met[function] > 0 && !study.model().functions[function].is_constant();
  });
}

std::string decided_reason(const Study& study, const ParametricTest& test) {
  const char* const other = *test.truth() ? "fails" : "holds";
  if (test.is_foregone()) {
    return fmt::format("The model and the prior alone decide it: for no value of the parameters can it {}.",
                       *test.truth() ? "fail" : "hold");
  }
  if (!has_met_parameter(study)) return "The prior alone decides it: no run has met a parameter.";
  if (study.rule() == StopRule::safe) {
    const bool is_proved = test.refutation(*test.truth()) == Refutation::proved;
    return fmt::format(
        "The runs rule out every value of the parameters {}for which it {}, if the model is right.",
        is_proved ? "" : "that a search found ", other);
  }
  const double before = *test.truth() ? test.prior_p_holds() : 1 - test.prior_p_holds();
  return fmt::format(
      "Its posterior probability reached the confidence{}. For a system near the threshold, this "
      "rule is wrong more often than the confidence says.",
      before >= study.terms().confidence ? ", which the prior alone did too" : "");
}

std::string undecided_reason(const Study& study, const ParametricTest& test, const StudyEnd& ending) {
  if (ending.is_stuck)
    return "No run can meet the parameters that decide it, with these inputs and this run length.";
  if (!has_met_parameter(study)) return "No run has met a parameter yet.";
  if (std::max(test.p_holds(), 1 - test.p_holds()) < study.terms().confidence) {
    return "The runs leave likely values of the parameters on both sides of the threshold.";
  }
  return "The posterior favours one side, but the runs do not yet rule out every value on the other. "
         "With [[--stop posterior]] that would do, at a higher risk of a wrong verdict.";
}

/// The posterior narrows with the root of the steps, until it is small beside its distance from the
/// threshold.
std::optional<std::size_t> further_steps(const Study& study, const ParametricTest& test) {
  const PointChecker& checker = test.checker();
  if (!checker.threshold() || !checker.has_value() || checker.truth_by_graph()) return std::nullopt;
  const std::vector<double>& weights = study.posterior().sample().weights;
  std::vector<double> values = test.answers().values;
  const std::vector<double> quartiles = weighted_quantiles(weights, values, std::array{0.25, 0.75});
  const double deviation = (quartiles[1] - quartiles[0]) / quartile_distance;
  for (double& value : values) value = std::abs(value - *checker.threshold());
  const double distance = weighted_quantiles(weights, values, std::array{0.5}).front();
  const double nats =
      -std::log1p(-study.terms().confidence) + (study.rule() == StopRule::safe ? safe_nats : posterior_nats);
  const double growth = 2 * nats * std::pow(deviation / distance, 2);
  const double steps = static_cast<double>(study.tally().steps()) * std::max(growth - 1, least_further_share);
  return growth > 0 && steps < 1e15 ? std::optional(static_cast<std::size_t>(std::ceil(steps)))
                                    : std::nullopt;
}

void add_verdict(Result& result, const Study& study, const ParametricTest& test, const StudyEnd& ending) {
  // The weights of the draws sum to 1 but for rounding.
  ASSAY_ASSERT(test.p_holds() >= 0 && test.p_holds() < 1 + 1e-9);
  result.p_holds = std::min(test.p_holds(), 1.0);
  result.p_holds_error = test.p_holds_error();
  result.verdict = Verdict::undecided;
  if (study.agreement() >= Agreement::doubtful) {
    result.reason = misfit_reason(study);
  } else if (test.truth()) {
    result.verdict = *test.truth() ? Verdict::holds : Verdict::fails;
    result.basis = Basis::model;
    result.reason = decided_reason(study, test);
  } else if (test.p_in_doubt() > 1 - study.terms().confidence) {
    result.p_holds = result.p_holds_error = std::nullopt;
    result.reason =
        "For likely values of the parameters, a value in the property is too close to what it is compared "
        "with to tell by rounded arithmetic.";
  } else {
    result.reason = undecided_reason(study, test, ending);
    if (!ending.is_stuck && has_met_parameter(study)) result.further_steps = further_steps(study, test);
  }
}

Result result_of(const Study& study, const ParametricTest& test, const Model& likely,
                 const StudyEnd& ending) {
  const PointChecker& checker = test.checker();
  Result result{.property = checker.property().text,
                .name = checker.property().name,
                .estimate = test.estimate(),
                .threshold = checker.threshold(),
                .history = test.history()};
  if (checker.has_truth()) {
    add_verdict(result, study, test, ending);
  } else if (study.agreement() >= Agreement::doubtful) {
    result.reason = misfit_reason(study);
  }
  if (checker.query() && !study.subject().model().model.is_chain && study.observer().sees_states()) {
    if (std::optional<Controller> controller = extreme_controller(likely, checker.property())) {
      result.strategy = std::make_shared<Strategy>(std::move(controller->strategy));
      result.example_run = std::move(controller->example_run);
    }
  }
  return result;
}

std::vector<ParameterEstimate> parameters_of(const Study& study) {
  const Sample& sample = study.posterior().sample();
  std::vector<ParameterEstimate> estimates;
  for (const std::string& name : study.model().parameters) {
    const std::vector<double> values = sample.points.column(estimates.size());
    Estimate estimate = central_estimate(sample, values, study.terms().confidence);
    estimate.value = study.posterior().mean(values);
    estimates.push_back({name, estimate});
  }
  return estimates;
}

Verdict verdict_at(const ParametricTest& test, std::size_t draw) {
  if (!test.checker().has_truth() || test.answers().holds[draw]) return Verdict::holds;
  return test.answers().in_doubt[draw] ? Verdict::undecided : Verdict::fails;
}

std::vector<PosteriorDraw> draws_of(const Study& study) {
  const Sample& sample = study.posterior().sample();
  Random random(study.terms().seed);
  std::vector<PosteriorDraw> draws;
  for (const std::size_t index : resample(sample.weights, reported_draws, random)) {
    PosteriorDraw& draw =
        draws.emplace_back(std::vector(sample.points[index].begin(), sample.points[index].end()));
    for (const ParametricTest& test : study.tests()) draw.verdicts.push_back(verdict_at(test, index));
  }
  return draws;
}

std::vector<std::string> notes_of(const Study& study, std::span<const double> centre,
                                  const StudyEnd& ending) {
  const ParametricModel& model = study.model();
  std::vector<std::string> notes = range_notes(study.prior().space());
  const Ambiguity ambiguity = find_ambiguity(study.tally(), centre);
  if (!ambiguity.unseen.empty()) {
    notes.push_back(fmt::format("The runs say nothing about {}.", names_of(ambiguity.unseen, model)));
  }
  for (const std::vector<std::uint32_t>& set : ambiguity.confounded) {
    notes.push_back(fmt::format("The runs cannot tell {} apart: they fix only a combination of them.",
                                names_of(set, model)));
  }
  if (!ending.is_accurate) {
    notes.emplace_back("The posterior is hard to sample: its numbers may be off by more than 0.01.");
  }
  return notes;
}

}  // namespace

Findings conclusion(const Study& study, const StudyEnd& ending) {
  const std::vector<double> centre = study.posterior().centre();
  Findings findings{.confidence = study.terms().confidence,
                    .model = std::make_shared<Model>(instantiate(study.model(), centre)),
                    .parameters = parameters_of(study),
                    .draws = draws_of(study),
                    .notes = notes_of(study, centre, ending)};
  for (const ParametricTest& test : study.tests()) {
    findings.results.push_back(result_of(study, test, *findings.model, ending));
  }
  return findings;
}

}  // namespace assay
