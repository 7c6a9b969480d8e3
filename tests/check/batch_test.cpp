#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "assay/check/check.hpp"
#include "assay/check/regions/partition.hpp"

namespace assay {
namespace {

void add_random_choices(Objective& objective, std::size_t size, std::size_t width, bool has_rewards,
                        Random& random) {
  for (std::size_t choices = 1 + random.below(2); choices-- > 0;) {
    const std::size_t outcomes = 1 + random.below(width);
    for (std::size_t outcome = 0; outcome < outcomes; ++outcome) {
      objective.model_transition.push_back(objective.mdp.transition_count());
      objective.mdp.add_transition(StateId(random.below(size)), 1 / static_cast<double>(outcomes));
    }
    objective.mdp.end_choice();
    if (has_rewards) objective.reward.push_back(random.chance(0.5) ? 0 : 1 + random.below(3));
  }
}

/// A probability, or a reward that is often 0; of any direction, and with or without a horizon.
Objective random_objective(std::size_t size, std::size_t width, Random& random) {
  Objective objective{.direction = random.chance(0.5) ? Direction::maximum : Direction::minimum};
  objective.starts = {{StateId(size - 1)}};
  const bool has_rewards = random.chance(0.5);
  if (random.chance(0.2)) objective.horizon = random.below(6);
  objective.must_settle = has_rewards && !objective.horizon && random.chance(0.5);
  objective.complemented = !has_rewards && random.chance(0.3);
  for (const StateId state : Indices<StateId>{0, size}) {
    objective.settled.push_back(state < 2 + size / 20);
    objective.payoff.push_back(objective.settled.back() && !has_rewards && state % 2 == 0 ? 1 : 0);
    if (objective.settled.back()) {
      objective.model_transition.push_back(Objective::no_transition);
      objective.mdp.add_transition(state, 1);
      objective.mdp.end_choice();
      if (has_rewards) objective.reward.push_back(0);
    } else {
      add_random_choices(objective, size, width, has_rewards, random);
    }
    objective.mdp.end_state();
  }
  return objective;
}

/// One entry for each transition.
std::vector<double> random_table(const Mdp& mdp, Random& random) {
  std::vector<double> table(mdp.transition_count());
  for (const ChoiceId choice : Indices<ChoiceId>{0, mdp.choice_count()}) {
    double sum = 0;
    for (const std::size_t at : mdp.transitions(choice)) sum += table[at] = 0.01 + random.uniform();
    for (const std::size_t at : mdp.transitions(choice)) table[at] /= sum;
  }
  return table;
}

BatchSolver solver_for(const Objective& objective) {
  std::vector<std::uint32_t> entry(objective.mdp.transition_count());
  std::iota(entry.begin(), entry.end(), 0U);
  return {objective, entry, entry.size()};
}

void expect_like_single_solver(Objective objective, std::size_t points, Random& random) {
  std::vector<double> tables;
  for (std::size_t point = 0; point < points; ++point)
    tables.append_range(random_table(objective.mdp, random));
  const BatchSolver solver = solver_for(objective);
  BatchEffort effort;
  const std::vector<Bounds> batch = solver.solve(tables, {}, &effort);
  const std::vector<Bounds> scalar = solver.solve(tables, {.use_lanes = false});
  EXPECT_EQ(effort.single_solves, 0U);
  const std::size_t width = objective.mdp.transition_count();
  for (std::size_t point = 0; point < points; ++point) {
    set_probabilities(objective, {tables.begin() + point * width, tables.begin() + (point + 1) * width});
    const Bounds single = property_value(objective, solve(objective, 1e-9));
    ASSERT_LE(batch[point].lower, single.upper);
    ASSERT_GE(batch[point].upper, single.lower);
    ASSERT_LE(batch[point].upper, batch[point].lower + 2e-6 * std::max(single.upper, 1.0));
    ASSERT_EQ(batch[point].lower, scalar[point].lower);
    ASSERT_EQ(batch[point].upper, scalar[point].upper);
  }
}

TEST(BatchSolver, AgreesWithTheSingleSolverOnRandomGraphs) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    expect_like_single_solver(random_objective(3 + random.below(12), 3, random), 5, random);
  }
}

TEST(BatchSolver, IteratesOnGraphsTooDenseToEliminate) {
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    expect_like_single_solver(random_objective(400, 12, random), 2, random);
  }
}

ParametricModel parametric(const std::string& text) {
  return build_parametric_model({"test.prism", text}, {});
}

const std::string walk = R"(mdp
  const double p; const double q;
  module walk
    x : [0..4] init 1;
    [step] x>0 & x<4 -> p : (x'=x+1) + 1-p : (x'=x-1);
    [leap] x>0 & x<3 -> q*p : (x'=x+2) + q*(1-p) : (x'=0) + 1-q : true;
    [rest] x=0 | x=4 -> true;
  endmodule
  rewards "steps" x>0 & x<4 : 1; endrewards
  rewards "wear" [leap] true : 3*q; [step] true : 1; endrewards)";

TEST(PointChecker, KeepsTheDigitsOfAChainThatIterationNeverSolves) {
  // Haddad and Monmege's chain: the value is p, and runs take about 2^60 steps.
  const ParametricModel model = parametric(R"(dtmc
    const double p;
    module chain
      x : [0..120] init 60;
      [] x=60 -> p : (x'=59) + 1-p : (x'=61);
      [] x>0 & x<60 -> 0.5 : (x'=x-1) + 0.5 : (x'=60);
      [] x>60 & x<120 -> 0.5 : (x'=x+1) + 0.5 : (x'=60);
    endmodule)");
  const std::vector points{0.0, 0.3, 0.7, 1.0};
  const auto values = PointChecker(model, parse_property("P=? [ F x=0 ]")).check(points).values;
  for (std::size_t index = 0; index < points.size(); ++index) EXPECT_NEAR(values[index], points[index], 1e-9);
}

TEST(PointChecker, AgreesWithCheckingEachPointEvenOnTheEdges) {
  const ParametricModel model = parametric(walk);
  const std::vector points{0.3, 0.6, 0.8, 0.1, 0.0, 0.5, 1.0, 0.0, 0.5, 1.0};
  for (const char* text : {"Pmax>=0.5 [ F x=4 ]", "P>0 [ F x=4 ]", "Pmin>=0.2 [ G F x=4 ]",
                           "P<=0.4 [ G<=3 x>0 ]", R"(R{"steps"}<=4 [ F x=0 | x=4 ])",
                           R"(R{"wear"}min<=2 [ C<=5 ])", "Pmax>=0.5 [ F P>=0.6 [ X x=4 ] ]"}) {
    const Property property = parse_property(text);
    const PointAnswers answers = PointChecker(model, property).check(points);
    for (std::size_t index = 0; index < points.size() / 2; ++index) {
      const Answer answer = check(instantiate(model, std::span(points).subspan(2 * index, 2)), property);
      EXPECT_EQ(answers.holds[index], answer.truth) << text << " at point " << index;
      EXPECT_TRUE(answers.values[index] == answer.value ||
                  std::abs(answers.values[index] - *answer.value) < 1e-5)
          << text << " at point " << index;
    }
  }
}

TEST(Regions, EveryBoxIsRightAtRandomPointsInIt) {
  const ParametricModel model = parametric(walk);
  const ParameterSpace space(model);
  Random random(1);
  for (const char* text : {"Pmax>=0.5 [ F x=4 ]", "P>=0.2 [ F x=4 ]", "P<=0.4 [ G<=3 x>0 ]",
                           R"(R{"steps"}<=4 [ F x=0 | x=4 ])", R"(R{"wear"}min<=2 [ F x=0 | x=4 ])"}) {
    const Property property = parse_property(text);
    const Partition split = partition(space, BoxChecker(space, property), 0.1);
    EXPECT_LE(split.unknown, 0.1) << text;
    EXPECT_NEAR(split.holds + split.fails + split.unknown, 1, 1e-9) << text;
    const PointChecker checker(model, property);
    for (const auto& [box, status] : split.parts) {
      if (status == BoxStatus::unknown) continue;
      const std::vector point{std::lerp(box[0].lower, box[0].upper, random.uniform()),
                              std::lerp(box[1].lower, box[1].upper, random.uniform())};
      ASSERT_EQ(checker.check(point).holds[0], status == BoxStatus::holds) << text;
    }
  }
}

TEST(Regions, EncloseTheAreaUnderAHyperbola) {
  const ParametricModel model = parametric(R"(dtmc
    const double a; const double b;
    module both x : [0..2]; [] x=0 -> a*b : (x'=1) + 1-a*b : (x'=2); endmodule)");
  const ParameterSpace space(model);
  const Partition split = partition(space, BoxChecker(space, parse_property("P<=0.25 [ F x=1 ]")), 0.005);
  const double area = 0.25 * (1 - std::log(0.25));
  EXPECT_LE(split.holds, area);
  EXPECT_LE(split.fails, 1 - area);
  EXPECT_LE(split.unknown, 0.005);
}

}  // namespace
}  // namespace assay
