#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <utility>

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
    posterior.update({counts});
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
        const double likelihood = std::exp(Likelihood{counts}.log_at(values));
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

/// A model with the variable `x`, of which runs show only that, and runs as the values of `x` after each
/// tick.
struct Watched {
  explicit Watched(const std::string& module)
      : model(build_parametric_model(
            {"m.prism", "dtmc const double a; const double b; module m " + module + " endmodule"}, {})),
        observer(model.model, alphabet, std::vector<std::string>{"x"}) {
    alphabet.inputs.intern("tick");
    for (const char* output : {"x=0", "x=1", "x=2"}) alphabet.outputs.intern(output);
    observer.update();
  }

  static Run run(const std::vector<std::size_t>& shown) {
    Run run{OutputId(1)};
    for (const std::size_t x : shown) run.steps.push_back({InputId(0), OutputId(x + 1)});
    return run;
  }

  /// By summing over the model's paths.
  double probability(const std::vector<std::size_t>& shown, const std::vector<double>& point) const {
    const Model plain = instantiate(model, point);
    std::vector<double> mass(plain.mdp.state_count());
    mass[plain.starts[0].state] = 1;
    for (const std::size_t x : shown) {
      const std::vector<double> before = std::exchange(mass, std::vector<double>(mass.size()));
      for (const StateId state : plain.mdp.states()) {
        for (const std::size_t at : plain.mdp.transitions(plain.mdp.choices(state)[0])) {
          if (std::cmp_equal(plain.valuations.value(plain.mdp.target[at], 0), x))
            mass[plain.mdp.target[at]] += before[state] * plain.mdp.probability[at];
        }
      }
    }
    return std::accumulate(mass.begin(), mass.end(), 0.0);
  }

  ParametricModel model;
  Alphabet alphabet;
  Observer observer;
};

/// `x=2` shows the state again. The counter spreads over more states than a phrase's matrix may have.
const std::vector<std::string> watched_modules{
    "x : [0..2]; [] true -> a/2 : (x'=0) + b/2 : (x'=1) + 1-a/2-b/2 : (x'=2);",
    "x : [0..2]; h : [0..9]; [] true -> a*b : (x'=0)&(h'=min(h+1,9)) + a*(1-b) : (x'=0) + "
    "(1-a)*(h+1)/11 : (x'=1)&(h'=max(h-1,0)) + (1-a)*(10-h)/11 : (x'=2)&(h'=0);"};

TEST(Likelihood, OfHiddenStepsIsTheSumOverPaths) {
  const Watched watched(watched_modules[1]);
  RowTally tally(watched.model, watched.observer);
  Random random(1);
  const std::vector<double> point{0.7, 0.4};
  double expected = 0;
  for (int count = 0; count < 60; ++count) {
    std::vector<std::size_t> shown(40);
    for (std::size_t& x : shown) x = random.chance(0.8) ? 0 : random.chance(0.8) ? 1 : 2;
    tally.add(Watched::run(shown), false);
    expected += std::log(watched.probability(shown, point));
  }
  std::vector<double> values(watched.model.functions.size());
  evaluate_functions(watched.model.functions, point, values);
  EXPECT_NEAR(tally.likelihood().log_at(values), expected, 1e-8);
}

TEST(TiltedEProcess, GainsNothingOnAverageAtTheTruePoint) {
  const auto only = [](const std::vector<double>& point) {
    Points points(2);
    points.add(point);
    return equally_weighted(points);
  };
  for (const std::string& module : watched_modules) {
    const Watched watched(module);
    const Functions& functions = watched.model.functions;
    const Contrast contrast(functions, 0.5, only({0.5, 0.05}), only({0.3, 0.2}),
                            std::vector(functions.size(), true));
    Random random(1);
    std::vector<double> values(functions.size());
    for (int trial = 0; trial < 20; ++trial) {
      const std::vector point{random.uniform(), random.uniform()};
      evaluate_functions(functions, point, values);
      double mean = 0;
      for (std::size_t digits = 0; digits < 27; ++digits) {
        const std::vector shown{digits % 3, digits / 3 % 3, digits / 9};
        RowTally tally(watched.model, watched.observer);
        TiltedEProcess process(tally, true);
        process.aim(contrast);
        tally.add(Watched::run(shown), true);
        process.settle();
        mean += watched.probability(shown, point) * std::exp(process.log_value(values));
      }
      EXPECT_LE(mean, 1 + 1e-12);
      EXPECT_GT(mean, 0.5);
    }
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
    const double bound = Likelihood{row.counts}.greatest_log_on(box);
    for (const double across : {0.0, 0.3, 1.0}) {
      evaluate_functions(functions, std::vector{a + across * width, b + random.uniform() * width}, values);
      EXPECT_GE(bound, Likelihood{row.counts}.log_at(values));
      EXPECT_LE(bound, Likelihood{row.counts}.log_at(values) + 1000 * width);
    }
  }
}

}  // namespace
}  // namespace assay
