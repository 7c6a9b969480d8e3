#include "assay/parametric/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "assay/base/text.hpp"
#include "assay/parametric/inference/predictions.hpp"
#include "assay/parametric/inference/sojourns.hpp"
#include "assay/stats/sampling/minimise.hpp"

namespace assay {
namespace {

/// The standard error wanted of a probability, and of a parameter's mean as a share of its range: a
/// reported number is then within 0.01 with four errors to spare.
constexpr double wanted_error = 0.0024;

// The test of fit overstates its p-values some threefold, as its parts overlap.
/// A false suspicion costs only steps.
constexpr double suspect_below = 0.1;
/// A false doubt costs a verdict, but is tested once.
constexpr double doubtful_below = 0.01;
/// Tested all along a campaign, so it is far stricter.
constexpr double refuted_below = 1e-5;

constexpr std::size_t fitting_starts = 128;

StopRule stop_rule(const std::string& name) {
  if (name == "safe") return StopRule::safe;
  if (name == "posterior") return StopRule::posterior;
  throw InputError(fmt::format("[[--stop]] is safe or posterior, and not `{}`", abridged(name)));
}

}  // namespace

Study::Study(const ParametricTask& task, const Alphabet& alphabet, Terms terms)
    : model_(task.model),
      induced_(task.induced),
      terms_(std::move(terms)),
      rule_(stop_rule(task.stop)),
      random_(Random(terms_.seed, std::numeric_limits<std::uint64_t>::max())()),
      prior_(*model_, parse_priors(task.priors, model_->parameters)),
      observer_(model_->model, alphabet, task.observed),
      tally_(*model_, observer_),
      posterior_(prior_, Random(random_())),
      fit_test_(*model_) {
  if (induced_) {
    const StatedPrior stated = parse_priors(task.priors, model_->parameters);
    induced_space_.emplace(*induced_, stated.ranges, stated.simplices);
  }
  for (const Property& property : task.properties) {
    tests_.emplace_back(subject(), prior_, tally_, posterior_, property, rule_, terms_, Random(random_()));
  }
}

void Study::add(const Run& run, bool is_planned) {
  observer_.update();
  tally_.add(run, is_planned);
}

void Study::look() {
  posterior_.update(tally_.likelihood());
  for (ParametricTest& test : tests_) test.look();
}

void Study::aim() {
  for (ParametricTest& test : tests_) test.aim();
  mean_values_ = moments(model_->functions, posterior_.sample()).mean;
  test_fit();
}

Misfit Study::misfit_at(std::span<const double> values) const {
  const std::array misfits{fit_test_.assess(tally_, values), assess_predictions(tally_, values),
                           assess_sojourns(tally_, values)};
  return std::ranges::min(misfits, {}, &Misfit::p_value);
}

/// The posterior's means are a cheap first try. Only the likeliest point can show that no point fits.
void Study::test_fit() {
  misfit_ = misfit_at(mean_values_);
  if (agreement() == Agreement::good) return;
  const Likelihood likelihood = tally_.likelihood();
  const Path path =
      prior_.flat_path([&](std::span<const double> values) { return likelihood.log_at(values); });
  const Minimum likeliest = minimise(thinned(posterior_.sample(), fitting_starts, random_), path,
                                     -std::numeric_limits<double>::infinity(), random_);
  std::vector<double> values(mean_values_.size());
  evaluate_functions(model_->functions, likeliest.point, values);
  misfit_ = misfit_at(values);
}

bool Study::look_closely() {
  posterior_.update(tally_.likelihood());
  if (!posterior_.is_grown()) posterior_.grow();
  for (look(); !is_accurate(); look()) {
    if (!posterior_.grow()) return false;
  }
  return true;
}

bool Study::is_accurate() const {
  for (std::size_t axis = 0; axis < prior_.space().dimension(); ++axis) {
    const auto [lower, upper] = prior_.space().box()[axis];
    if (posterior_.error(posterior_.sample().points.column(axis)) > wanted_error * (upper - lower))
      return false;
  }
  return std::ranges::all_of(tests_, [&](const ParametricTest& test) {
    if (!test.checker().has_truth()) return true;
    // Near a high confidence, the error must be small beside the doubt that is left.
    const double gap = std::abs(std::max(test.p_holds(), 1 - test.p_holds()) - terms_.confidence);
    return test.p_holds_error() <= std::min(wanted_error, std::max(gap / 3, (1 - terms_.confidence) / 10));
  });
}

Agreement Study::agreement() const {
  if (misfit_.p_value < refuted_below) return Agreement::refuted;
  if (misfit_.p_value < doubtful_below) return Agreement::doubtful;
  return misfit_.p_value < suspect_below ? Agreement::suspect : Agreement::good;
}

bool Study::is_nearly_decided() const {
  constexpr double errors = 2;
  return std::ranges::all_of(tests_, [&](const ParametricTest& test) {
    const double likelier = std::max(test.p_holds(), 1 - test.p_holds());
    return !test.checker().has_truth() || likelier + errors * test.p_holds_error() >= terms_.confidence;
  });
}

bool Study::is_decided() const {
  const auto has_truth = [](const ParametricTest& test) { return test.checker().has_truth(); };
  const auto is_open = [&](const ParametricTest& test) { return has_truth(test) && !test.truth(); };
  return std::ranges::any_of(tests_, has_truth) && std::ranges::none_of(tests_, is_open);
}

}  // namespace assay
