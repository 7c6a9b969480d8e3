#include <gtest/gtest.h>

#include <cmath>

#include "assay/parametric/inference/e_process.hpp"
#include "assay/parametric/inference/posterior.hpp"

namespace assay {
namespace {

/// A model of one row, which has been tried with the given counts of its outcomes.
struct OneRow {
  OneRow(const std::string& row, const std::vector<double>& outcomes,
         const std::vector<std::string>& priors = {})
      : model(build_parametric_model({"row.prism",
                                      "dtmc const double a; const double b; module row x : [0..3]; "
                                      "[] x=0 -> " +
                                          row + "; endmodule"},
                                     {})),
        prior(model, parse_priors(priors, model.parameters)),
        counts(model.functions.size()),
        posterior(prior, Random(1)) {
    for (std::size_t outcome = 0; outcome < outcomes.size(); ++outcome) {
      counts[model.probability[outcome]] += outcomes[outcome];
    }
    posterior.update(counts);
  }

  double mean(std::size_t axis) const { return posterior.mean(posterior.sample().points.column(axis)); }

  /// The logarithm of the evidence and the mean of a, by the midpoint rule on the unit square.
  std::pair<double, double> quadrature() const {
    constexpr int cells = 150;
    std::vector<double> values(counts.size());
    double valid = 0;
    double mass = 0;
    double moment = 0;
    for (int row = 0; row < cells; ++row) {
      for (int column = 0; column < cells; ++column) {
        const std::vector point{(row + 0.5) / cells, (column + 0.5) / cells};
        if (!prior.space().contains(point, values)) continue;
        const double likelihood = std::exp(log_likelihood(model.functions, counts, values));
        ++valid;
        mass += likelihood;
        moment += likelihood * point[0];
      }
    }
    return {std::log(mass / valid), moment / mass};
  }

  ParametricModel model;
  Prior prior;
  std::vector<double> counts;
  Posterior posterior;
};

TEST(Posterior, IsTheDirichletWhereRowsAreConjugate) {
  const OneRow row("a : (x'=1) + b : (x'=2) + 1-a-b : (x'=3)", {30, 50, 10}, {"a,b=dirichlet(5,1,4)"});
  EXPECT_EQ(row.posterior.sampler(), Posterior::Sampler::conjugate);
  EXPECT_NEAR(row.mean(0), 0.35, 0.005);
  EXPECT_NEAR(row.mean(1), 0.51, 0.005);
  const double log_posterior_beta = std::lgamma(35) + std::lgamma(51) + std::lgamma(14) - std::lgamma(100);
  const double log_prior_beta = std::lgamma(5) + std::lgamma(1) + std::lgamma(4) - std::lgamma(10);
  EXPECT_NEAR(row.posterior.log_evidence(), log_posterior_beta - log_prior_beta, 1e-6);
}

TEST(Posterior, MatchesQuadratureWithEachSampler) {
  using enum Posterior::Sampler;
  const std::vector<std::pair<std::string, Posterior::Sampler>> cases{
      {"0.1+0.5*a : (x'=1) + 0.4*b : (x'=2) + 0.9-0.5*a-0.4*b : (x'=3)", completions},
      {"a*b : (x'=1) + (1-a*b)/2 : (x'=2) + (1-a*b)/2 : (x'=3)", tempering},
      {"b-a : (x'=1) + a : (x'=2) + 1-b : (x'=3)", tempering}};
  for (const auto& [text, sampler] : cases) {
    const OneRow row(text, {60, 40, 100});
    const auto [log_evidence, mean] = row.quadrature();
    EXPECT_EQ(row.posterior.sampler(), sampler) << text;
    EXPECT_NEAR(row.mean(0), mean, 0.025) << text;
    EXPECT_NEAR(row.posterior.log_evidence(), log_evidence, 0.25) << text;
  }
}

TEST(Prior, ReadsRangesAndFamiliesAndRefusesTheRest) {
  const std::vector<std::string> names{"a", "b", "c"};
  const auto parse = [&](const std::string& text) { return parse_priors(std::vector{text}, names); };
  const StatedPrior stated = parse("a = 0.2..0.8, c ~ Beta(2, 8), b=uniform(1,2)");
  EXPECT_EQ(stated.ranges[0]->upper, 0.8);
  EXPECT_EQ(stated.ranges[1]->lower, 1);
  EXPECT_EQ(stated.simplices[0].parameters, std::vector<std::uint32_t>{2});
  EXPECT_EQ(stated.concentrations[0], (std::vector{2.0, 8.0}));
  for (const char* text : {"a", "d=0..1", "a=0.5", "a=1..0", "a=beta(1)", "a=beta(0,1)", "a=beta(1,2",
                           "=0..1", "a,b=dirichlet(1,1)", "a=0..1,a=0..1", "a=normal(0,1)", "a=nan..1"}) {
    EXPECT_THROW(parse(text), InputError) << text;
  }
}

TEST(TiltedEProcess, GainNothingOnAverageAtTheTruePoint) {
  const OneRow row("a : (x'=1) + b : (x'=2) + 1-a-b : (x'=3)", {});
  const Functions& functions = row.model.functions;
  const auto only = [](const std::vector<double>& point) {
    Points points(2);
    points.add(point);
    return equally_weighted(points);
  };
  const Contrast contrast(functions, 0.5, only({0.5, 0.05}), only({0.3, 0.2}),
                          std::vector(functions.size(), true));
  Random random(1);
  std::vector<double> values(functions.size());
  for (int trial = 0; trial < 50; ++trial) {
    evaluate_functions(functions, row.prior.space().draw(random), values);
    double mean_value = 0;
    for (std::size_t outcome = 0; outcome < 3; ++outcome) {
      FunctionCounts counts(values.size());
      TiltedEProcess process(values.size(), true);
      process.aim(contrast, counts);
      for (std::size_t other = 0; other < 3; ++other) counts.offered[row.model.probability[other]] = 1;
      counts.taken[row.model.probability[outcome]] = 1;
      process.settle(counts);
      mean_value += values[row.model.probability[outcome]] * std::exp(process.log_value(values));
    }
    EXPECT_LE(mean_value, 1 + 1e-12);
    EXPECT_GT(mean_value, 0.5);
  }
}

TEST(AffineBox, BoundsTheLikelihoodOnABoxAndClosesInOnIt) {
  const OneRow row("a*b : (x'=1) + (1-a*b)/(2+a) : (x'=2) + (1-a*b)*(1+a)/(2+a) : (x'=3)", {30, 30, 40});
  const Functions& functions = row.model.functions;
  Random random(1);
  std::vector<double> values(functions.size());
  for (int trial = 0; trial < 200; ++trial) {
    const double width = std::pow(0.1, 1 + trial % 4);
    const double a = 0.2 + 0.6 * random.uniform();
    const double b = 0.2 + 0.6 * random.uniform();
    const AffineBox box(functions, std::vector<ValueRange>{{a, a + width}, {b, b + width}});
    const double bound = greatest_log_likelihood(functions, row.counts, box);
    for (const double across : {0.0, 0.3, 1.0}) {
      evaluate_functions(functions, std::vector{a + across * width, b + random.uniform() * width}, values);
      EXPECT_GE(bound, log_likelihood(functions, row.counts, values));
      EXPECT_LE(bound, log_likelihood(functions, row.counts, values) + 1000 * width);
    }
  }
}

}  // namespace
}  // namespace assay
