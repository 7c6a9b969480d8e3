#include <gtest/gtest.h>

#include <cmath>

#include "assay/check/check.hpp"
#include "assay/language/property.hpp"
#include "check/models.hpp"

namespace assay {
namespace {

Answer ask(const Model& model, const std::string& property, std::vector<std::string> rewards = {}) {
  return check(model, parse_property(property), {.rewards = RewardRules(std::move(rewards))});
}

void expect_value(const Model& model, const std::string& property, double expected,
                  std::vector<std::string> rewards = {}) {
  SCOPED_TRACE(property);
  const Answer answer = ask(model, property, std::move(rewards));
  if (expected == 0 || std::isinf(expected)) {
    EXPECT_EQ(answer.value, expected);
    return;
  }
  EXPECT_NEAR(*answer.value, expected, 1e-6 * std::abs(expected));
  EXPECT_LE(answer.bounds.lower, expected + 1e-14 * std::abs(expected));
  EXPECT_GE(answer.bounds.upper, expected - 1e-14 * std::abs(expected));
}

void expect_truth(const Model& model, const std::string& property, bool expected) {
  EXPECT_EQ(ask(model, property).truth, expected) << property;
}

void expect_refusal(const Model& model, const std::string& property, const std::string& cause,
                    std::vector<std::string> rewards = {}) {
  try {
    ask(model, property, std::move(rewards));
    ADD_FAILURE() << property << " was not refused";
  } catch (const InputError& error) {
    EXPECT_TRUE(std::string(error.what()).contains(cause)) << error.what();
  }
}

/// Heads has probability 0.1 in every step but the first, which shows tails.
const Model& coin() {
  static const Model model = prism_model(R"(
    dtmc
    module coin  heads : bool;  [] true -> 0.1:(heads'=true) + 0.9:(heads'=false);  endmodule
    rewards true : 1; endrewards
    rewards "heads" heads : 3; endrewards)");
  return model;
}

TEST(Property, EveryBoundMeansTheSameAloneAndInsideLtl) {
  const std::vector<std::pair<std::string, double>> cases{{"X heads", 0.1},
                                                          {"!heads U=2 heads", 0.09},
                                                          {"F<=3 heads", 0.271},
                                                          {"F<3 heads", 0.19},
                                                          {"F=4 heads", 0.1},
                                                          {"F[2,3] heads", 0.19},
                                                          {"F>=5 heads", 1},
                                                          {"G<=2 !heads", 0.81},
                                                          {"G[3,4] heads", 0.01},
                                                          {"G>2 heads", 0},
                                                          {"!heads U>1 heads", 0.9},
                                                          {"!heads U[2,3] heads", 0.171},
                                                          {"!heads W<=2 false", 0.81},
                                                          {"false R<=2 !heads", 0.81},
                                                          {"heads R[2,2] false", 0.1},
                                                          {"!heads W[2,3] false", 0.829}};
  for (const auto& [formula, value] : cases) {
    expect_value(coin(), "P=? [ " + formula + " ]", value);
    expect_value(coin(), "P=? [ !(" + formula + ") ]", 1 - value);
    expect_value(coin(), "P=? [ (" + formula + ") & (G F heads) ]", value);
    expect_value(coin(), "P=? [ (" + formula + ") => (F G heads) ]", 1 - value);
  }
}

TEST(Property, TinyValuesKeepTheirDigits) {
  expect_value(coin(), "P=? [ G[1,200] heads ]", 1e-200);
  expect_value(coin(), "P=? [ G<=2000 !heads ]", std::pow(0.9, 2000));
  const Model narrow = prism_model(R"(
    mdp module m s : [0..2]; [] s=0 -> 1e-30:(s'=1) + 0.5:(s'=2) + 0.5-1e-30:true; [] s=0 -> (s'=1); endmodule)");
  expect_value(narrow, "Pmin=? [ G s<2 ]", 2e-30);
  expect_value(narrow, "1 - Pmax=? [ F s=2 ]", 2e-30);
  expect_value(narrow, "Pmin=? [ F G s=1 ]", 2e-30);
}

TEST(Property, ThresholdsAreNeverSettledByRounding) {
  expect_truth(coin(), "P>=0.19 [ F<=2 heads ]", true);
  expect_truth(coin(), "P>0.19 [ F<=2 heads ]", false);
  expect_truth(coin(), "P>=1 [ F<=1000 heads ]", false);
  expect_truth(coin(), "P>0 [ G[1,1000] heads ]", true);
  expect_truth(coin(), "R<=10 [ F heads ]", true);
  expect_truth(coin(), "R<10 [ F heads ]", false);
  const Model walk = prism_model(R"(
    mdp module m  x : [0..30] init 10;
      [] x>0 & x<30 -> 0.5:(x'=x-1) + 0.5:(x'=x+1);  [] x>1 & x<29 -> 0.5:(x'=x-2) + 0.5:(x'=x+2);  [] true -> true;
    endmodule)");
  expect_truth(walk, "P<=1/3 [ F x=30 ]", true);
  expect_truth(walk, "P<1/3 [ F x=30 ]", false);
  expect_truth(walk, "Pmax>0.3333333333333333 [ F x=30 ]", true);
  expect_truth(walk, "(Pmax=? [ F x=30 ]) = 1/3", true);
  expect_value(walk, "filter(count, Pmax>=0.5 [ F x=30 ])", 16);
  expect_value(walk, "floor(6 * Pmax=? [ F x=30 ])", 2);
}

TEST(Property, RareExitsAreSolvedDirectly) {
  const Model model = prism_model(R"(
    dtmc module m  x : [-400..400] init 0;
      [] x=0 -> 0.7:(x'=1) + 0.3:(x'=-1);
      [] x>0 & x<400 -> 0.5:(x'=x+1) + 0.5:(x'=0);  [] x<0 & x>-400 -> 0.5:(x'=x-1) + 0.5:(x'=0);
    endmodule)");
  expect_value(model, "P=? [ F x=400 ]", 0.7);
}

TEST(Property, Rewards) {
  expect_value(coin(), "R=? [ F (heads & (X heads)) ]", 110);
  expect_value(coin(), "R=? [ X X true ]", 2);
  expect_value(coin(), "R=? [ F<=3 heads ]", infinite);
  expect_value(coin(), "R=? [ F heads ] / P=? [ F false ]", infinite);
  expect_value(coin(), "R{\"heads\"}=? [ C<=5 ]", 1.2);
  expect_value(coin(), "R{2}=? [ I=7 ]", 0.3);
  expect_value(coin(), "R{2}=? [ C ]", infinite);
  const Model model = prism_model(race);
  expect_value(model, "R{\"fuel\"}min=? [ F s>1 ]", 3.8);
  expect_value(model, "R{\"fuel\"}max=? [ F s>1 ]", infinite);
  expect_value(model, "R{\"fuel\"}min=? [ F \"won\" ]", infinite);
  expect_value(model, "R{\"fuel\"}min=? [ C ]", 0);
  expect_value(model, "R{\"fuel\"}max=? [ C ]", 5);
}

TEST(Property, FiltersAndQuantifiers) {
  const Model model = prism_model(race);
  const std::string winning = "Pmax=? [ F \"won\" ]";
  expect_value(model, "filter(sum, " + winning + ")", 2.9);
  expect_value(model, "filter(avg, " + winning + ", s<2)", 0.95);
  expect_value(model, "filter(first, " + winning + ", s>0)", 1);
  expect_value(model, "filter(max, s, filter(argmin, " + winning + ", s<3))", 0);
  expect_value(model, "filter(count, filter(argmax, " + winning + "))", 2);
  expect_value(model, "1 - " + winning + " / Pmax=? [ X s>0 ]", 0.1);
  expect_truth(model, "filter(forall, s=1 => P<=0 [ F \"lost\" ])", true);
  expect_truth(model, "E [ G s=0 ] & !A [ F s>0 ] & A [ G (s=2 => (X s=2)) ]", true);
  expect_truth(coin(), "E [ F G heads ] & P<=0 [ F G heads ]", true);
}

TEST(Property, AlternativeStartsMustAllHoldAndRandomOnesAreAveraged) {
  Model model =
      prism_model("dtmc module m s : [0..2]; [] s=0 -> 0.5:(s'=1) + 0.5:(s'=2); endmodule init s<2 endinit");
  expect_truth(model, "P>=0.75 [ F s=1 ]", false);
  const Answer range = ask(model, "P=? [ F s=1 ]");
  EXPECT_NEAR(range.bounds.lower, 0.5, 1e-9);
  EXPECT_EQ(range.bounds.upper, 1);
  model.starts_are_alternatives = false;
  for (Start& start : model.starts) start.probability = 0.5;
  expect_value(model, "P=? [ F s=1 ]", 0.75);
  expect_truth(model, "P>=0.75 [ F s=1 ] & !P>0.75 [ F s=1 ]", true);
}

/// In `idle`, `hit` was never tried.
Model learned_model() {
  Model model = dot_model(R"(
    a [label="idle"]; b [label="won&prize=4"]; c [label="end"]; d [label="unknown"];
    a -> b [label="play:0.25"]; a -> c [label="play:0.75"]; a -> d [label="hit:1"];
    b -> c [label="play:1"]; c -> c [label="play:1"]; d -> d [label="play:1"];
    __start0 [label=""]; __start0 -> a;)");
  model.unknown = StateId(3);
  return model;
}

TEST(Property, UntriedInputsWidenTheBoundsOnly) {
  const Model model = learned_model();
  const auto expect = [&](const std::string& property, double value, Bounds bounds) {
    const Answer answer = ask(model, property, {"prize"});
    EXPECT_EQ(answer.value, value) << property;
    EXPECT_NEAR(answer.bounds.lower, bounds.lower, 1e-9) << property;
    EXPECT_FLOAT_EQ(answer.bounds.upper, bounds.upper) << property;
  };
  expect("Pmax=? [ F \"won\" ]", 0.25, {0.25, 1});
  expect("Pmin=? [ G<=3 !\"won\" ]", 0.75, {0, 0.75});
  expect("Pmin=? [ F G \"end\" ]", 1, {0, 1});
  expect("Pmax=? [ P>0.5 [ X \"end\" ] U \"end\" ]", 1, {0, 1});
  expect("Rmax=? [ F \"end\" ]", 1, {1, infinite});
}

TEST(Property, BoundsOnArithmeticCoverExtremesBetweenTheCorners) {
  const Model model = learned_model();
  const std::string won = "(Pmax=? [ F \"won\" ])";  // From 0.25 to 1.
  const auto bounds = [&](const std::string& property) { return ask(model, property).bounds; };
  EXPECT_GE(bounds(won + " * (1 - " + won + ")").upper, 0.25);
  EXPECT_EQ(bounds("pow(" + won + " - 0.5, 2)").lower, 0);
  EXPECT_EQ(bounds("1 / (" + won + " - 0.5)").upper, infinite);
  EXPECT_EQ(bounds("mod(floor(4 * " + won + "), 3)").lower, 0);
  EXPECT_EQ(bounds(won + " > 0.4 & " + won + " < 0.6 ? 7 : 2").upper, 7);
  EXPECT_EQ(bounds(won + " > 0.1 ? 7 : mod(1, 0)").lower, 7);
  EXPECT_FALSE(ask(model, won + " = 0.5").notes.empty());
}

TEST(Property, RewardRulesReadOutputsAndInputs) {
  Model model = learned_model();
  const auto total = [&](std::vector<std::string> rules) {
    return ask(model, "Rmax=? [ F \"end\" ]", std::move(rules)).value;
  };
  EXPECT_EQ(total({"won=10"}), 2.5);
  EXPECT_EQ(total({"1"}), 1.25);
  EXPECT_EQ(total({"[play]=2", "prize=4=8"}), 4.5);
  EXPECT_EQ(ask(model, "R{\"prize\"}max=? [ C ]").value, 1);
  expect_refusal(model, "Rmax=? [ C ]", "no state has such a label", {"wno=1"});
  expect_refusal(model, "Rmax=? [ C ]", "not negative", {"won=-1"});
  expect_refusal(model, "Rmax=? [ C ]", "--reward");
}

TEST(Property, ALongDelayIsRefusedOnlyIfItsMemoryExplodes) {
  expect_refusal(coin(), "P=? [ G (heads => F=40 !heads) ]", "its memory passes 30000 states");
  expect_value(coin(), "P=? [ (F=40 heads) & (F[100,101] heads) ]", 0.1 * 0.19);
}

TEST(Property, RefusalsNameTheirCause) {
  const Model model = prism_model(race);
  expect_refusal(model, "P=? [ F \"won\" ]", "Pmin=? or Pmax=?");
  expect_refusal(model, "Rmax=? [ G s=0 ]", "co-safe");
  expect_refusal(model, "R{\"cost\"}max=? [ C ]", "\"time\", \"fuel\"");
  expect_refusal(model, "filter(state, s, s<2)", "exactly one state");
  expect_refusal(model, "filter(max, s, s>7)", "no state fits");
  expect_refusal(model, "Pmax=? [ G F<=5000 s=1 ]", "add up to at most");
}

}  // namespace
}  // namespace assay
