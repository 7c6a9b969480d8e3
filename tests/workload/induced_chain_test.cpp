#include "assay/workload/induced_chain.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "assay/base/error.hpp"
#include "assay/check/check.hpp"
#include "assay/check/monitor.hpp"
#include "assay/formats/strategies.hpp"
#include "assay/language/build.hpp"
#include "assay/language/property.hpp"
#include "assay/workload/workload.hpp"

namespace assay {
namespace {

/// `get` always works. `put` fails one time in four, and then only `fix` is possible.
const Model store = build_model({"store.prism", R"(mdp
module store
  broken: bool;
  [get] !broken -> true;
  [put] !broken -> 0.25: (broken'=true) + 0.75: true;
  [fix] broken -> (broken'=false);
endmodule
rewards "cost" [put] true: 10; broken: 1; endrewards)"},
                                {});

double value_under(const Strategy& workload, const std::string& property, Drawn drawn = Drawn::in_the_step) {
  return *check(induced_chain(store, workload, drawn).model, parse_property(property)).value;
}

TEST(InducedChain, DrawsAmongTheInputsThatAStateTakes) {
  const Strategy workload = *parse_workload("get=3, put=1, fix=4").strategy;
  for (const Drawn drawn : {Drawn::in_the_step, Drawn::ahead}) {
    EXPECT_NEAR(value_under(workload, "P=? [ F<=2 broken ]", drawn), 1 - 15.0 / 16 * 15 / 16, 1e-9);
    EXPECT_NEAR(value_under(workload, "R=? [ C<=2 ]", drawn), 2.5 + 15.0 / 16 * 2.5 + 1.0 / 16, 1e-9);
  }
  EXPECT_NEAR(value_under(*parse_workload("uniform").strategy, "P=? [ X broken ]"), 0.125, 1e-9);
}

TEST(InducedChain, HaltsWhereAllThatTheWorkloadSendsIsRefused) {
  EXPECT_EQ(value_under(*parse_workload("put=1,fix=0").strategy, "P=? [ F G broken ]"), 1);
  EXPECT_EQ(value_under(*parse_workload("get").strategy, "P=? [ F broken ]"), 0);
  EXPECT_THROW(induced_chain(store, *parse_workload("gte=1").strategy), InputError);
}

TEST(InducedChain, FollowsASavedStrategysClockAndWeights) {
  Strategy workload = *parse_workload("get=1,put=3").strategy;
  workload.memories[0].rules.push_back({1, {InputId(0)}});
  const Strategy saved = parse_strategy(std::make_shared<const Source>("s.json", strategy_json(workload)));
  EXPECT_NEAR(value_under(saved, "P=? [ F broken ]"), 0.75 * 0.25, 1e-6);
}

TEST(Monitor, ReadsMeasurements) {
  const std::vector<Measure> measures{{"ms", -10, 100}};
  const auto judge = [&](const std::string& property) {
    Monitor monitor(Query(parse_property(property)), nullptr, measures);
    monitor.reset("idle", std::vector{7.0});
    monitor.step("go", "busy", std::vector{60.0});
    monitor.step("go", "busy", std::vector<double>{NAN});
    monitor.step("go", "done", std::vector{-5.0});
    return std::pair(monitor.value().lower, monitor.value().upper);
  };
  EXPECT_EQ(judge(R"(P=? [ F ms>50 & "busy" ])"), std::pair(1.0, 1.0));
  EXPECT_EQ(judge(R"(P=? [ F[2,2] ms<50 | ms>=50 ])"), std::pair(0.0, 0.0));
  EXPECT_EQ(judge(R"(R{"ms"}=? [ F "done" ])"), std::pair(55.0, 55.0));
  EXPECT_EQ(judge(R"(R{"ms"}=? [ C<=5 ])"), std::pair(35.0, 255.0));
  EXPECT_EQ(judge(R"(R{"ms"}=? [ I=1 ])"), std::pair(60.0, 60.0));
}

}  // namespace
}  // namespace assay
