#include <gtest/gtest.h>

#include "assay/check/check.hpp"
#include "assay/check/monitor.hpp"
#include "assay/language/property.hpp"
#include "check/models.hpp"

namespace assay {
namespace {

using Range = std::pair<double, double>;
using Words = std::vector<std::string>;

constexpr Range open{0, 1};
constexpr Range holds{1, 1};
constexpr Range fails{0, 0};

Query query_of(const std::string& property) {
  return Query(parse_property(property), RewardRules({"a=2", "[go]=1"}));
}

/// Each letter of `run` is an output; a full stop is a state that refuses every input.
Range judge(const std::string& property, std::string_view run) {
  Monitor monitor(query_of(property));
  monitor.reset(run.substr(0, 1));
  for (const char output : run.substr(1)) output == '.' ? monitor.halt() : monitor.step("go", {&output, 1});
  return {monitor.value().lower, monitor.value().upper};
}

TEST(Monitor, DecidesAsSoonAsNoSequelMatters) {
  EXPECT_EQ(judge(R"(P=? [ F<=2 "b" ])", "aa"), open);
  EXPECT_EQ(judge(R"(P=? [ F<=2 "b" ])", "aab"), holds);
  EXPECT_EQ(judge(R"(P=? [ F<=2 "b" ])", "aaab"), fails);
  EXPECT_EQ(judge(R"(P=? [ G[1,2] "a" ])", "baab"), holds);
  EXPECT_EQ(judge(R"(P=? [ G ("a" => (F<=2 "b")) ])", "acbac"), open);
  EXPECT_EQ(judge(R"(P=? [ G ("a" => (F<=2 "b")) ])", "acbacc"), fails);
  EXPECT_EQ(judge(R"(P=? [ (F "a") | (G F "b") ])", "cca"), holds);
}

TEST(Monitor, AHaltedRunRepeatsItsLastOutput) {
  EXPECT_EQ(judge(R"(P=? [ G F "b" ])", "ab."), holds);
  EXPECT_EQ(judge(R"(P=? [ F G "a" ])", "ab."), fails);
  EXPECT_EQ(judge(R"(P=? [ F[5,9] "b" ])", "ab."), holds);
  EXPECT_EQ(judge(R"(R=? [ C<=4 ])", "ba."), Range(7, 7));
  EXPECT_EQ(judge(R"(R=? [ F "c" ])", "ab."), Range(infinite, infinite));
}

TEST(Monitor, AddsUpRewards) {
  EXPECT_EQ(judge(R"(R=? [ F "c" ])", "aba"), Range(4, infinite));
  EXPECT_EQ(judge(R"(R=? [ F "c" ])", "abaca"), Range(7, 7));
  EXPECT_EQ(judge(R"(R=? [ C<=3 ])", "ab"), Range(3, 9));
  EXPECT_EQ(judge(R"(R=? [ I=1 ])", "bab"), Range(2, 2));
}

TEST(Query, KnowsWhatFiniteRunsCanShow) {
  const auto witnesses = [](const std::string& formula) {
    const Query query = query_of("P>0.5 [ " + formula + " ]");
    return std::pair(query.can_witness(true), query.can_witness(false));
  };
  EXPECT_EQ(witnesses(R"(F "a")"), std::pair(true, false));
  EXPECT_EQ(witnesses(R"(G "a")"), std::pair(false, true));
  EXPECT_EQ(witnesses(R"("a" U "b")"), std::pair(true, true));
  EXPECT_EQ(witnesses(R"(G<=3 "a")"), std::pair(true, true));
  EXPECT_EQ(witnesses(R"(G F "a")"), std::pair(false, false));
  EXPECT_EQ(query_of(R"(P>0.5 [ X F<=3 "a" ])").steps_to_decide(), 4);
}

TEST(Query, TheWorstStrategyDecidesUnlessAnotherIsNamed) {
  EXPECT_EQ(query_of(R"(P<=0.1 [ F "a" ])").direction(), Direction::maximum);
  EXPECT_EQ(query_of(R"(P>0.1 [ F "a" ])").direction(), Direction::minimum);
  EXPECT_FALSE(query_of(R"(Pmin>0.1 [ F "a" ])").is_existential());
  EXPECT_TRUE(query_of(R"(Pmax>0.1 [ F "a" ])").is_existential());
}

TEST(Query, OneObjectiveServesOtherProbabilities) {
  Model model = prism_model(race);
  Objective objective = Query(parse_property(R"(Pmin=? [ G !"lost" ])"), {}, &model).objective(model);
  EXPECT_NEAR(property_value(objective, solve(objective)).middle(), 0.6, 1e-9);
  for (double& probability : model.mdp.probability) probability = probability < 1 ? 0.5 : 1;
  set_probabilities(objective, model.mdp.probability);
  EXPECT_NEAR(property_value(objective, solve(objective)).middle(), 0.5, 1e-9);
}

TEST(Controller, HurriesOnlyWhenTimeIsShort) {
  const Model model = prism_model(race);
  const auto example = [&](const std::string& property) {
    return extreme_controller(model, parse_property(property))->example_run;
  };
  EXPECT_EQ(example(R"(Pmax=? [ F<=1 "won" ])"), (Words{"s=0", "rush", "s=2&won"}));
  EXPECT_EQ(example(R"(Pmax=? [ F<=9 "won" ])"), (Words{"s=0", "safe", "s=1", "safe", "s=2&won"}));
  EXPECT_EQ(example(R"(Pmax=? [ F "won" ])"), (Words{"s=0", "safe", "s=1", "safe", "s=2&won"}));
  EXPECT_EQ(example(R"(Pmax=? [ F s=1 & (X s=1) ])"), (Words{"s=0", "safe", "s=1", "wait", "s=1"}));
  EXPECT_EQ(example(R"(P>=0.9 [ G !"lost" ])"), (Words{"s=0", "rush", "s=3&lost"}));
}

TEST(Controller, SaysWhenOutputsHideStates) {
  const Model model = dot_model(R"(
    a [label="idle"]; b [label="busy"]; c [label="busy"]; d [label="won"];
    a -> b [label="x:0.5"]; a -> c [label="x:0.5"]; b -> d [label="x:1"]; c -> d [label="y:1"]; d -> d [label="x:1"];
    __start0 [label=""]; __start0 -> a;)");
  EXPECT_FALSE(extreme_controller(model, parse_property(R"(Pmax=? [ F "won" ])"))->sees_states);
}

}  // namespace
}  // namespace assay
