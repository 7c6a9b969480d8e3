#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "assay/check/check.hpp"
#include "assay/check/regions/partition.hpp"

namespace assay {
namespace {

ParametricModel with_rates(const std::string& text) {
  return build_parametric_model({"test", text}, {});
}

const std::string unit = R"(ctmc const double a; const double b;
  module unit up : bool init true; [] up -> a : (up'=false); [] !up -> b : (up'=true); endmodule)";

/// It ends in one of two queues, or scrapped.
const std::string shop = R"(ctmc const double a; const double b;
  module shop line : [0..3]; n : [0..3];
    [] line=0 & n<3 -> a+b : (n'=n+1) + a*b : (line'=1) + 0.5 : true;
    [] line=0 & n>0 -> 2 : (n'=n-1) + b : (line'=2) + 0.1 : (line'=3) & (n'=0);
    [] line>0 & line<3 & n<3 -> a*line : (n'=n+1);
    [done] line>0 & line<3 & n>0 -> 2*b : (n'=n-1);
  endmodule
  rewards "cost" true : n*a; [done] true : 3; endrewards)";
const std::vector<std::string> shop_properties{"S<=0.3 [ n=3 ]",        "R<=4 [ S ]",
                                               "P<=0.5 [ F<=1.5 n=3 ]", "P>=0.5 [ G<=2 line=0 ]",
                                               "P<=0.3 [ F[1,1] n=2 ]", "P<=0.4 [ line<2 U[0.5,2] n=2 ]",
                                               "P>=0.5 [ G[1,2] n<3 ]", "R<=5 [ C<=2 ]",
                                               "R<=1 [ I=2 ]",          "T<=1 [ F line>0 ]",
                                               "R<=0.6 [ F line>0 ]"};

/// A broken machine gets a quick fix that may fail, or a slow one.
const std::string repairs = R"(ma const double a; const double b;
  module machine s : [0..3];
    <> s=0 -> a : (s'=1);
    [quick] s=1 -> b/2 : (s'=2) + 1-b/2 : (s'=3);
    [slow] s=1 -> (s'=3);
    <> s=2 -> 3*b : (s'=0) + 0.5 : (s'=1);
    <> s=3 -> 2 : (s'=0);
  endmodule
  rewards "cost" s>1 : 1; [quick] true : b; endrewards)";

const std::string steps = R"(mdp const double a; const double b;
  module walk x : [0..3];
    [up] x<3 -> a/2 : (x'=x+1) + 1-a/2 : (x'=0);
    [try] x>0 -> b/4 : (x'=3) + b/4 : (x'=1) + 1-b/2 : (x'=x-1);
  endmodule
  rewards "wear" x=3 : 1; [up] true : a; endrewards)";

ParameterSpace up_to_two(const ParametricModel& model) {
  const std::vector<std::optional<ValueRange>> ranges(2, ValueRange{0, 2});
  return ParameterSpace(model, ranges);
}

TEST(TimedBatches, MatchClosedFormsInLanes) {
  const ParametricModel model = with_rates(unit);
  std::vector<double> points;
  for (const double a : {1e-30, 1e-7, 0.3, 5.0}) points.append_range(std::array{a, 0.01, a, 2.0, a, 900.0});
  const auto expect = [&](const char* text, auto truth) {
    BatchEffort effort;
    const PointChecker checker(model, parse_property(text));
    const std::vector<double> values = checker.check(points, {}, &effort).values;
    EXPECT_EQ(effort.single_solves, 0) << text;
    EXPECT_EQ(values, checker.check(points, {.use_lanes = false}).values) << text;
    for (std::size_t at = 0; at < values.size(); ++at)
      EXPECT_NEAR(values[at] / truth(points[2 * at], points[2 * at + 1]), 1, 1e-6) << text << ' ' << at;
  };
  expect("S=? [ !up ]", [](double a, double b) { return a / (a + b); });
  expect("T=? [ F !up ]", [](double a, double /*b*/) { return 1 / a; });
  expect("P=? [ F<=3 !up ]", [](double a, double /*b*/) { return -std::expm1(-3 * a); });
  expect("P=? [ G<=3 up ]", [](double a, double /*b*/) { return std::exp(-3 * a); });
  expect("P=? [ F[3,3] !up ]", [](double a, double b) { return -a / (a + b) * std::expm1(-3 * (a + b)); });
}

TEST(TimedBatches, AgreeWithCheckingEachPoint) {
  const ParametricModel model = with_rates(shop);
  const std::vector points{0.3, 0.6, 1.8, 0.1, 0.0, 0.5, 1.0, 0.0, 1e5, 1.0, 2.0, 2.0};
  for (const std::string& text : shop_properties) {
    const Property property = parse_property(text);
    BatchEffort effort;
    const std::vector<double> values = PointChecker(model, property).check(points, {}, &effort).values;
    EXPECT_LE(effort.single_solves, 3) << text;
    for (std::size_t at = 0; at < values.size(); ++at) {
      const double value = *check(instantiate(model, std::span(points).subspan(2 * at, 2)), property).value;
      EXPECT_NEAR(values[at], value, 2e-6 * value) << text << " at point " << at;
    }
  }
}

TEST(TimedBatches, LeaveAPointOnTheThresholdInDoubt) {
  // At best it is done by time 1 with probability 1 - exp(-a), and then has gained that less a half.
  const ParametricModel model = with_rates(R"(ma const double a;
    module job s : [0..3];
      [fast] s=0 -> (s'=1); [slow] s=0 -> (s'=2); <> s=1 -> a : (s'=3); <> s=2 -> a/2 : (s'=3);
    endmodule
    rewards s=3 : 0.5; s<3 : -0.5; endrewards)");
  constexpr double tie = std::numbers::ln2;
  const std::vector points{tie - 1e-5, tie, tie + 1e-5};
  const auto expect = [&](const char* text, bool holds_above) {
    const Property property = parse_property(text);
    const PointAnswers answers = PointChecker(model, property).check(points);
    EXPECT_EQ(answers.holds, (std::vector{!holds_above, false, holds_above})) << text;
    EXPECT_EQ(answers.in_doubt, (std::vector{false, true, false})) << text;
    EXPECT_THROW(check(instantiate(model, std::array{tie}), property), TooClose) << text;
  };
  expect("Pmax>=0.5 [ F<=1 s=3 ]", true);
  expect("P<=0.5 [ F<=1 s=3 ]", false);
  expect("Rmax>=0 [ I=1 ]", true);
  expect("s=0 & Pmax<0.5 [ F<=1 s=3 ]", false);
  expect("Pmax>=1 [ X P>=0.5 [ F<=1 s=3 ] ]", true);
  expect("(Pmax=? [ F<=1 s=3 ]) >= (Pmin=? [ G<=1 s<3 ])", true);
  expect("floor(2 * (Pmax=? [ F<=1 s=3 ])) >= 1", true);
}

TEST(TimedBatches, TellAValueFromAThresholdOfManyNines) {
  // It stays up with the probability exp(-20a), which is 1e-12 at a = 1.38.
  const ParametricModel model = with_rates(unit);
  const Property property = parse_property("P>=0.999999999999 [ F<=20 !up ]");
  const ParameterSpace space = up_to_two(model);
  Lifting lifting;
  EXPECT_NE(BoxChecker(space, property).judge({{1.3, 1.35}, {1, 1}}, lifting), BoxStatus::holds);
  // It goes down twelve times in a row with the probability a^12, which is 1e-12 at a = 0.1.
  const ParametricModel losses = with_rates(R"(dtmc const double a;
    module link s : [0..13]; [] s<12 -> a : (s'=s+1) + 1-a : (s'=13); endmodule)");
  const PointChecker checker(losses, parse_property("P>=0.999999999999 [ F s=13 ]"));
  EXPECT_EQ(checker.check(std::array{0.09, 0.11}).holds, (std::vector{true, false}));
}

TEST(TimedBatches, SolveAQueueWhoseEndsAreTooRareForADouble) {
  const ParametricModel model = with_rates(R"(ctmc const double a;
    module queue n : [0..400]; [] n<400 -> a : (n'=n+1); [] n>0 -> 1 : (n'=n-1); endmodule)");
  const std::vector points{0.01, 0.5, 2.0, 100.0};
  const std::vector<double> values =
      PointChecker(model, parse_property("S=? [ n=0 | n=400 ]")).check(points).values;
  for (std::size_t at = 0; at < points.size(); ++at)
    EXPECT_NEAR(values[at], 1 - std::min(points[at], 1 / points[at]), 1e-6);
}

void expect_tight_bounds(const std::string& source, const std::vector<std::string>& properties) {
  const ParametricModel model = with_rates(source);
  const ParameterSpace space = up_to_two(model);
  Random random(1);
  Lifting lifting;
  for (const std::string& text : properties) {
    const Property property = parse_property(text);
    const BoxChecker checker(space, property);
    for (const double width : {2.0, 0.5, 0.1, 0.01, 1e-4}) {
      ParameterBox box;
      for (int axis = 0; axis < 2; ++axis) {
        const double lower = (2 - width) * random.uniform();
        box.push_back({lower, lower + width});
      }
      const std::vector<ValueRange> ranges = enclose(model.functions, box);
      const double least = checker.bound(ranges, Direction::minimum, lifting);
      const double most = checker.bound(ranges, Direction::maximum, lifting);
      for (int draw = 0; draw < 4; ++draw) {
        const std::vector point{box[0].lower + width * (draw % 2 == 0 ? 0.001 : 0.999),
                                box[1].lower + width * (draw < 2 ? 0.001 : 0.999)};
        const Bounds value = check(instantiate(model, point), property).bounds;
        EXPECT_TRUE(least <= value.upper && value.lower <= most) << text << " at width " << width;
      }
      EXPECT_TRUE(width > 1e-4 || most - least < 0.02 * most) << text << ": " << least << " to " << most;
    }
  }
}

TEST(TimedRegions, BoundEveryKindOfProperty) {
  expect_tight_bounds(shop, shop_properties);
  expect_tight_bounds(shop, {"P<=0.3 [ line=0 U>=1 line=2 ]", "R<=1 [ F (n=1 | line>0) & X line>0 ]"});
  expect_tight_bounds(repairs, {"Smax>=0.7 [ s=0 ]", "S>=0.7 [ s=0 ]", "Rmin<=1 [ S ]", "Rmax<=1 [ S ]",
                                "Pmin<=0.5 [ F<=1 s=3 ]", "Pmax<=0.5 [ F<=1 s=2 ]", "Tmax<=3 [ F s=3 ]"});
  expect_tight_bounds(steps, {"Smax>=0.3 [ x=0 ]", "Rmin<=0.5 [ S ]", "Rmax<=0.5 [ S ]"});
}

TEST(TimedRegions, EncloseKnownAreas) {
  const ParametricModel model = with_rates(unit);
  const ParameterSpace space = up_to_two(model);
  for (const auto& [text, area] :
       {std::pair("S>=0.8 [ up ]", 0.125), {"P<=0.5 [ F<=2 !up ]", std::log(2) / 4}}) {
    const Partition split = partition(space, BoxChecker(space, parse_property(text)), 0.01);
    EXPECT_LE(split.holds, area);
    EXPECT_LE(split.fails, 1 - area);
    EXPECT_LE(split.unknown, 0.01);
  }
}

TEST(TimedRegions, TellNinesApart) {
  const ParametricModel model = with_rates(unit);
  const std::vector<std::optional<ValueRange>> ranges{ValueRange{0, 4e-7}, ValueRange{1, 3}};
  const ParameterSpace space(model, ranges);
  for (const char* text : {"S>=0.9999999 [ up ]", "P>=0.9999999 [ G<=0.5 up ]"}) {
    const Partition split = partition(space, BoxChecker(space, parse_property(text)), 0.02);
    EXPECT_NEAR(split.holds, 0.49, 0.0101) << text;
    EXPECT_NEAR(split.fails, 0.49, 0.0101) << text;
  }
}

/// A tick at a time, it would take 1e10 of them.
TEST(TimedRegions, BoundAStiffChainOverYears) {
  const ParametricModel model = with_rates(R"(ctmc const double a; const double b;
    module pair down : [0..2]; [] down<2 -> (2-down)*a : (down'=down+1); [] down=1 -> b : (down'=0); endmodule)");
  const std::vector<std::optional<ValueRange>> ranges{ValueRange{0, 1}, ValueRange{0, 1e5}};
  const ParameterSpace space(model, ranges);
  const BoxChecker checker(space, parse_property("P<=0.5 [ F<=1e6 down=2 ]"));
  const std::vector<ValueRange> box = enclose(model.functions, ParameterBox{{0.01, 0.02}, {1e4, 2e4}});
  const auto loss = [](double a, double b) { return -std::expm1(-1e6 * 2 * a * a / (b + 3 * a)); };
  Lifting lifting;
  EXPECT_NEAR(checker.bound(box, Direction::minimum, lifting), loss(0.01, 2e4), 2e-4);
  EXPECT_NEAR(checker.bound(box, Direction::maximum, lifting), loss(0.02, 1e4), 2e-4);
}

}  // namespace
}  // namespace assay
