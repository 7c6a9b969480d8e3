#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "assay/check/batch/point_checker.hpp"
#include "assay/check/check.hpp"
#include "assay/check/regions/box_checker.hpp"
#include "assay/language/property.hpp"
#include "check/models.hpp"

namespace assay {
namespace {

/// The bounds enclose `expected`, which is itself rounded, and are as close as promised.
testing::AssertionResult gives(const Model& model, const std::string& property, double expected) {
  const auto [lower, upper] = check(model, parse_property(property)).bounds;
  const double slack = std::max(1e-12 * std::abs(expected), 1e-300);
  const bool is_close =
      lower <= expected + slack && expected - slack <= upper && upper - lower <= 2e6 * slack;
  if (is_close || (lower == expected && upper == expected)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << fmt::format("{} is {}, not {} to {}", property, expected, lower,
                                                    upper);
}

bool is_true(const Model& model, const std::string& property) {
  return check(model, parse_property(property)).truth.value();
}

std::string refusal(const Model& model, const std::string& property) {
  try {
    check(model, parse_property(property));
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

/// Two ladders, where all but one step in a billion falls back to the foot. The first pick decides.
std::string ladders(std::string_view heading, int rungs, std::string_view picks) {
  return fmt::format(R"({0} module m h : [-{1}..{1}] init 0; {2}
    [] h!=0 & h<{1} & h>-{1} -> 1e-9:(h'=h>0 ? h+1 : h-1) + 1-1e-9:(h'=0); endmodule
    rewards h={1}-1 : 1; endrewards label "top" = h={1}; label "end" = h={1} | h=-{1};)",
                     heading, rungs, picks);
}

TEST(Underflow, LeavesTheValueOfALoopThatIsSeldomLeft) {
  const std::string pick = "[] h=0 -> 0.2:(h'=1) + 0.8:(h'=-1);";
  for (const int rungs : {35, 40, 600}) {
    const Model chain = prism_model(ladders("dtmc", rungs, pick));
    EXPECT_TRUE(gives(chain, R"(P=? [ F "top" ])", 0.2));
    EXPECT_TRUE(gives(chain, R"(R=? [ F "end" ])", 2e8));
    EXPECT_TRUE(gives(chain, R"(S=? [ "top" ])", 0.2));
    const Bounds steps = check(chain, parse_property(R"(T=? [ F "end" ])")).bounds;
    EXPECT_TRUE(steps.lower >= 1e290 && std::isfinite(steps.lower));
  }
  const Model mdp = prism_model(ladders("mdp", 40, pick + "[] h=0 -> 0.7:(h'=1) + 0.3:(h'=-1);"));
  EXPECT_TRUE(gives(mdp, R"(Pmax=? [ F "top" ])", 0.7));
  EXPECT_TRUE(gives(mdp, R"(Pmin=? [ F "top" ])", 0.2));
  EXPECT_TRUE(gives(mdp, R"(Rmax=? [ F "end" ])", 7e8));
}

TEST(Underflow, MisleadsNoBatchOrRegion) {
  for (const int rungs : {36, 37, 40}) {
    const ParametricModel model = build_parametric_model(
        {"test", ladders("dtmc const double p;", rungs, "[] h=0 -> p:(h'=1) + 1-p:(h'=-1);")}, {});
    const Property property = parse_property(R"(P<=0.1 [ F "top" ])");
    const std::vector<double> points{0.05, 0.3, 0.9};
    const std::vector<double> values = PointChecker(model, property).check(points, {}).values;
    for (std::size_t at = 0; at < points.size(); ++at) EXPECT_NEAR(values[at], points[at], 1e-6);
    const ParameterSpace space(model);
    Lifting lifting;
    EXPECT_NE(BoxChecker(space, property).judge({{0.3, 0.4}}, lifting), BoxStatus::holds);
  }
}

TEST(LongDelays, AreKeptInLines) {
  // Each step shows a with a chance of 0.1, b with 0.5, or neither. The first 11 steps can show a.
  const Model model = prism_model(R"(dtmc module m t : [0..12]; x : [0..2];
    [] true -> 0.1:(x'=t<11?1:0)&(t'=min(t+1,12)) + 0.5:(x'=2)&(t'=min(t+1,12)) + 0.4:(x'=0)&(t'=min(t+1,12));
    endmodule)");
  EXPECT_TRUE(gives(model, "P=? [ G (x=1 => F[14,14] x=2) ]", std::pow(0.95, 11)));
  EXPECT_TRUE(gives(model, "P=? [ F (x=1 & X G[11,11] x=2) ]", 1 - std::pow(0.95, 11)));
  // With windows of two steps, the chances of no miss so far, by whether the last step had b.
  std::array<double, 2> safe{0.5, 0.5};
  for (int step = 0; step < 11; ++step) safe = {0.5 * (0.9 * safe[0] + safe[1]), 0.5 * (safe[0] + safe[1])};
  EXPECT_TRUE(gives(model, "P=? [ G (x=1 => F[13,14] x=2) ]", safe[0] + safe[1]));
}

TEST(ManyGoals, AreFollowedSideBySide) {
  // Each of the 16 stops is skipped with a chance of 0.1.
  const Model model = prism_model(R"(dtmc module m s : [0..17]; at : bool;
    [] s<17 -> 0.9:(s'=s+1)&(at'=true) + 0.1:(s'=s+1)&(at'=false); endmodule)");
  const auto joined = [](std::string_view odd, std::string_view even, std::string_view joint, int count) {
    std::string text;
    for (int stop = 1; stop <= count; ++stop) {
      text += fmt::format("{}({} s={} & at)", stop > 1 ? joint : "", stop % 2 == 1 ? odd : even, stop);
    }
    return "P=? [ " + text + " ]";
  };
  EXPECT_TRUE(gives(model, joined("F", "F", " & ", 14), std::pow(0.9, 14)));
  EXPECT_TRUE(gives(model, joined("!F", "!F", " | ", 10), 1 - std::pow(0.9, 10)));
  EXPECT_TRUE(gives(model, joined("F", "!F", " & ", 8), std::pow(0.09, 4)));
  EXPECT_TRUE(gives(model, joined("F", "!F", " | ", 8), 1 - std::pow(0.09, 4)));
}

TEST(LongRunOperator, SettlesTiesAndExtremesExactly) {
  const Model model = prism_model(R"(mdp module m s : [0..4];
    [a] s=0 -> 0.1:(s'=1) + 0.9:(s'=3); [b] s=0 -> (s'=1);
    [a] s=1 -> (s'=2); [a] s=2 -> 1/3:(s'=1) + 2/3:true; [b] s=2 -> true;
    [a] s=3 -> (s'=4); [a] s=4 -> (s'=3); endmodule)");
  EXPECT_TRUE(gives(model, "Smin=? [ s=2 ]", 0.075));
  EXPECT_TRUE(is_true(model, "S>=0.075 [ s=2 ] & !S>0.075 [ s=2 ]"));
  EXPECT_TRUE(is_true(model, "Smax>=1 [ s=2 ] & Smin<=0 [ s=1 ] & S<1 [ s=1 ] & S<=0.45 [ s=4 ]"));
}

TEST(LongRunOperator, KeepsTheDigitsOfAFullQueue) {
  const Model model = prism_model(R"(ctmc module m n : [0..400];
    [] n<400 -> 1:(n'=n+1); [] n>0 -> 2:(n'=n-1); endmodule rewards true : n-3; endrewards)");
  EXPECT_TRUE(gives(model, "S=? [ n=400 ]", std::ldexp(1, -401)));
  EXPECT_TRUE(gives(model, "R=? [ S ]", -2));
}

TEST(RewardBound, CountsDecimalsExactly) {
  const Model model = prism_model(R"(mdp module m s : [0..2];
    [cheap] s=0 -> 0.5:(s'=1) + 0.5:true; [dear] s=0 -> 0.9:(s'=1) + 0.1:(s'=2); [idle] s=0 -> true; endmodule
    rewards "cost" [cheap] true : 0.1; [dear] true : 1/3; endrewards)");
  EXPECT_TRUE(gives(model, R"(Pmax=? [ F{"cost"}<=0.3 s=1 ])", 0.875));
  EXPECT_TRUE(gives(model, R"(Pmax=? [ F{"cost"}<0.3 s=1 ])", 0.75));
  EXPECT_TRUE(gives(model, R"(Pmax=? [ F{"cost"}<=0.1+1/3 s=1 ])", 0.95));
  EXPECT_TRUE(gives(model, R"(Pmin=? [ G{"cost"}<=0.3 s!=1 ])", 0.125));
  EXPECT_TRUE(gives(model, R"(Pmax=? [ s=0 U{"cost"}>0.2 s=1 ])", 0.9));
  EXPECT_TRUE(is_true(model, R"(Pmax>=0.95 [ F{"cost"}<=0.1+1/3 s=1 ])"));
  EXPECT_TRUE(refusal(model, R"(Pmax=? [ X F{"cost"}<=1 s=1 ])").contains("no other temporal operator"));
}

TEST(NegativeReward, IsAddedUpThroughCycles) {
  const auto market = [](int sale) {
    return prism_model(fmt::format(R"(mdp module m s : [0..2];
      [buy] s=0 -> (s'=1); [sell] s=1 -> (s'=0); [wait] s<2 -> true; [quit] s<2 -> (s'=2); endmodule
      rewards [buy] true : -3; [sell] true : {}; [quit] s=1 : 1; endrewards)",
                                   sale));
  };
  for (const int sale : {3, 4}) EXPECT_TRUE(gives(market(sale), "Rmin=? [ F s=2 ]", -2));
  EXPECT_TRUE(gives(market(2), "Rmin=? [ F s=2 ]", -HUGE_VAL));
  EXPECT_TRUE(gives(market(4), "Rmin=? [ C ]", -3));
  EXPECT_TRUE(gives(market(4), "Rmax=? [ C ]", HUGE_VAL));
  EXPECT_TRUE(gives(market(4), "Rmax=? [ C<=5 ]", 2));
  EXPECT_TRUE(is_true(market(4), "R>=-2 [ F s=2 ] & !R>=0 [ F s=2 ] & Rmin<0 [ C<=1 ]"));
}

TEST(ContinuousTime, GivesAMachinesClosedForms) {
  const Model model = prism_model(R"(ctmc module m up : bool init true;
    [] up -> 0.25:(up'=false) + 0:true; [mend] !up -> 2:(up'=true); [mend] !up -> 0:true; endmodule
    module crew [mend] true -> 1.5:true; endmodule
    rewards "up" up : 1; endrewards rewards "bills" [mend] true : 10; endrewards)");
  const double up = 12.0 / 13 + std::exp(-6.5) / 13;
  EXPECT_TRUE(gives(model, "P=? [ F<2 !up ]", 1 - std::exp(-0.5)));
  EXPECT_TRUE(gives(model, "P=? [ G<=400 up ]", std::exp(-100)));
  EXPECT_TRUE(gives(model, "P=? [ up U[1,2] !up ]", std::exp(-0.25) - std::exp(-0.5)));
  EXPECT_TRUE(gives(model, "P=? [ up U>=4 !up ]", std::exp(-1)));
  EXPECT_TRUE(gives(model, "P=? [ F=2 up ]", up));
  EXPECT_TRUE(gives(model, R"(R{"up"}=? [ I=2 ])", up));
  EXPECT_TRUE(gives(model, R"(R{"up"}=? [ C<=2 ])", 24.0 / 13 + (1 - std::exp(-6.5)) / 13 / 3.25));
  EXPECT_TRUE(gives(model, R"(R{"up"}=? [ I=1e15 ])", 12.0 / 13));
  EXPECT_TRUE(gives(model, R"(R{"bills"}=? [ S ])", 30.0 / 13));
  EXPECT_TRUE(is_true(model, "T<=4 [ F !up ] & T>=4 [ F !up ] & S>=12/13 [ up ] & S<=12/13 [ up ]"));
  EXPECT_TRUE(is_true(model, "P<1 [ F<=1e6 !up ] & P>0 [ F<=1e-9 !up ] & P<=0 [ F<=0 !up ]"));
}

TEST(ContinuousTime, TakesAStiffChainWithManyStates) {
  const Model model =
      prism_model(R"(ctmc module fast a : [0..29]; [] true -> 500:(a'=mod(a+1,30)) + 500:(a'=0); endmodule
    module too b : [0..29]; [] true -> 500:(b'=mod(b+1,30)) + 500:(b'=0); endmodule
    module slow dead : bool; [] !dead -> 1e-6:(dead'=true); endmodule)");
  EXPECT_TRUE(gives(model, "P=? [ F<=20000 dead ]", -std::expm1(-0.02)));
}

TEST(ContinuousTime, LeavesOutStatesThatRunsHardlyReach) {
  const Model model = prism_model(
      "ctmc module m n : [0..20000]; [] n<20000 -> 3:(n'=n+1); endmodule rewards true : n; endrewards");
  EXPECT_TRUE(gives(model, "R=? [ I=100 ]", 300));
  EXPECT_TRUE(gives(model, "R=? [ C<=100 ]", 15000));
}

TEST(MarkovAutomaton, SwitchesByTheClockAndPutsChoicesFirst) {
  const Model model = prism_model(R"(ma module m s : [0..5];
    <> s=0 -> 1:(s'=1); [now] s=1 -> 0.5:(s'=4) + 0.5:(s'=5); [later] s=1 -> (s'=2);
    <> s=1 -> 9:(s'=5); <> s=2 -> 1:(s'=4); endmodule)");
  // Waiting is better until log(2) is left.
  const double waits = 2 - std::log(2);
  EXPECT_TRUE(gives(model, "Pmax=? [ F<=2 s=4 ]",
                    1 - std::exp(-waits) - waits * std::exp(-2) + (std::exp(-waits) - std::exp(-2)) / 2));
  EXPECT_TRUE(gives(model, "Pmin=? [ F<=1e6 s=4 ]", 0.5));
  EXPECT_TRUE(gives(model, "Tmax=? [ F s>=4 ]", 2));
  EXPECT_TRUE(gives(model, "Smin=? [ s=4 ]", 0.5));
  const Model zeno = prism_model("ma module m s : [0..1]; [] s=0 -> true; [] s=0 -> (s'=1); endmodule");
  EXPECT_TRUE(refusal(zeno, "Smax=? [ s=1 ]").contains("no time passes"));
}

}  // namespace
}  // namespace assay
