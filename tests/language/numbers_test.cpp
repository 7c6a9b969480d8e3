#include <array>
#include <vector>

#include "assay/language/exact.hpp"
#include "assay/model/output.hpp"
#include "language/helpers.hpp"

namespace assay {
namespace {

ParametricModel parametric_of(const std::string& commands, const std::string& rest = "") {
  return build_parametric_model(
      {"m.prism", "const double p; const double unused; const double q; module m x : [0..3];" + commands +
                      "endmodule " + rest},
      {});
}

std::vector<std::string> texts_of(const ParametricModel& model, const std::vector<FunctionId>& ids) {
  std::vector<std::string> texts;
  texts.reserve(ids.size());
  for (const FunctionId id : ids) texts.push_back(function_text(model.functions, id, model.parameters));
  return texts;
}

TEST(Exact, KeepsWhatTheTextMeans) {
  Model model = model_of(R"(dtmc const double third = 1/3;
    module m x : [0..2];
      [] x=0 -> 0.1:(x'=1) + 0.2:(x'=1) + 0.7:(x'=2);
      [] x=1 -> pow(third,x+1):(x'=0) + (x>0 ? 8/9 : 0):true;
    endmodule
    rewards x=1 : x/7; x=2 : 0.12345678901234567890123; [] true : third; endrewards)");
  EXPECT_EQ(model.mdp.probability[0], 0.3);
  EXPECT_TRUE(exact_probability(model, 0) == Rational(3, 10));
  EXPECT_TRUE(exact_probability(model, 2) == Rational(1, 9));
  EXPECT_TRUE(exact_state_reward(model, 0, StateId(1)) == Rational(1, 7));
  EXPECT_EQ(exact_state_reward(model, 0, StateId(2)).str(),
            "12345678901234567890123/100000000000000000000000");
  EXPECT_TRUE(exact_choice_reward(model, 0, ChoiceId(0)) == Rational(1, 3));
  model.mdp.probability[2] = 0.0125;
  EXPECT_TRUE(exact_probability(model, 2) == Rational(1, 80));
}

TEST(Exact, EvaluatesThresholds) {
  const auto exact = [](const char* text) { return exact_constant(resolve(parse_property(text).tree)); };
  EXPECT_TRUE(exact("1-2/3") == Rational(1, 3));
  EXPECT_TRUE(exact("max(0.08, 2.0^-4) * 1e2") == Rational(8));
  EXPECT_FALSE(exact("1/0").has_value());
}

TEST(Parametric, RecognisesLinearFunctions) {
  const ParametricModel model = parametric_of(R"(
    [] x=0 -> p:(x'=1) + q:(x'=2) + 1-p-q:(x'=3);
    [] x=1 -> (p+q)/2:(x'=0) + (q+p)/2:(x'=0) + 1-(q+p):true + p-p:(x'=9);
    [] x=2 -> p:true + 1-p:true;)",
                                              "rewards x=1 : 2*q; endrewards");
  EXPECT_EQ(model.parameters, (std::vector<std::string>{"p", "q"}));
  EXPECT_EQ(texts_of(model, model.probability),
            (std::vector<std::string>{"p", "q", "1-p-q", "p+q", "1-p-q", "1", "1"}));
  EXPECT_EQ(model.probability[2], model.probability[4]);
  EXPECT_TRUE(std::ranges::contains(texts_of(model, model.branches), "1-p"));
  EXPECT_EQ(texts_of(model, model.rewards[0].of_state), (std::vector<std::string>{"0", "2*q", "0", "0"}));

  const Model at_edge = instantiate(model, std::array{0.75, 0.25});
  EXPECT_EQ(at_edge.mdp.probability, (std::vector<double>{0.75, 0.25, 1, 1, 1}));
  EXPECT_EQ(at_edge.rewards[0].of_state[1], 0.5);
}

TEST(Parametric, EnclosesAndDifferentiatesTheRest) {
  const ParametricModel model = parametric_of(R"(
    [] x=0 -> p*q:(x'=1) + 1-p*q:(x'=2);
    [] x=1 -> p/(p+q):(x'=3) + q/(p+q):true;
    [] x=2 -> pow(p-q,2):(x'=3) + 1-pow(p-q,2):true;
    [] x=3 -> min(p,log(1+q,2)):(x'=0) + 1-min(p,log(1+q,2)):true;)");
  const auto values_at = [&](double p, double q) {
    std::vector<double> values(model.functions.size());
    evaluate_functions(model.functions, std::array{p, q}, values);
    return values;
  };
  EXPECT_DOUBLE_EQ(values_at(0.5, 0.25)[model.probability[1]], 0.875);
  const auto ranges = enclose(model.functions, std::array<ValueRange, 2>{{{0.25, 0.5}, {0.25, 0.75}}});
  for (const double q : {0.26, 0.4, 0.7}) {
    const auto values = values_at(0.4, q);
    const auto derivatives = differentiate(model.functions, values, 2);
    for (std::size_t id = 0; id < values.size(); ++id) {
      EXPECT_TRUE(ranges[id].lower <= values[id] && values[id] <= ranges[id].upper);
      EXPECT_NEAR(derivatives[2 * id], (values_at(0.4 + 1e-7, q)[id] - values[id]) / 1e-7, 1e-5);
      EXPECT_NEAR(derivatives[2 * id + 1], (values_at(0.4, q + 1e-7)[id] - values[id]) / 1e-7, 1e-5);
    }
  }
}

TEST(Parametric, RefusesParametersThatShapeTheGraph) {
  EXPECT_TRUE(refuses([] { parametric_of("[] x<p -> true;"); }, "depends on the parameter 'p'"));
  EXPECT_TRUE(refuses([] { parametric_of("[] true -> (x'=floor(q));"); }, "depends on the parameter 'q'"));
  EXPECT_TRUE(refuses([] { parametric_of("[] true -> p:true + q:(x'=1);"); }, "they sum to p+q"));
}

TEST(Parametric, IsSimulatedWithoutItsLabels) {
  const Source file{"m.prism",
                    R"(const double p; module m x : [0..1]; [] true -> p:true + 1-p:(x'=1); endmodule
                                  label "start" = x=0;)"};
  const Constants values = parse_constants("p=0.25");
  EXPECT_EQ(output_text(build_simulated_model(file, {}, values), StateId(0)), "x=0");
  EXPECT_EQ(output_text(build_simulated_model(file, values, {}), StateId(0)), "x=0&start");
  EXPECT_TRUE(refuses([&] { build_simulated_model(file, values, values); }, "--const]] as well"));
}

}  // namespace
}  // namespace assay
