#include "assay/learn/alergia/alergia.hpp"

#include <gtest/gtest.h>

#include "assay/base/error.hpp"
#include "assay/base/random.hpp"
#include "assay/learn/absorbing.hpp"
#include "support/runs.hpp"

namespace assay {
namespace {

struct Sample {
  Sample& add(std::size_t times, std::string_view line) {
    while (times-- > 0) runs.add(run_of(line, alphabet));
    return *this;
  }

  Hypothesis learn(double epsilon) const { return hoeffding_merger(epsilon)->merge(runs, alphabet); }

  /// The row of `input` after the run of `line`.
  Hypothesis::Row row(const Hypothesis& hypothesis, std::string_view line, std::string_view input) {
    const assay::Run run = run_of(line, alphabet);
    StateId state = hypothesis.find_start(run.initial)->to;
    for (const Step step : run.steps) state = hypothesis.find_edge(state, step)->to;
    return hypothesis.row(state, alphabet.inputs.find(input));
  }

  Alphabet alphabet;
  RunStore runs;
};

// After `a` heads has 80 of 100, and after `b` 10 of 25. The gap of 0.4 meets the tolerance
// (1/10 + 1/5) sqrt(ln(2/epsilon)/2) at epsilon = 2 exp(-32/9) = 0.0571.
TEST(Alergia, MergesUpToTheHoeffdingBound) {
  Sample sample;
  sample.add(80, "s,a,x,a,heads").add(20, "s,a,x,a,tails").add(10, "s,b,x,a,heads").add(15, "s,b,x,a,tails");
  EXPECT_EQ(sample.row(sample.learn(0.057), "s,b,x", "a").total, 125);
  EXPECT_EQ(sample.row(sample.learn(0.058), "s,b,x", "a").total, 25);
}

TEST(Alergia, KeepsApartHistoriesThatDifferOnlyLater) {
  Sample sample;
  sample.add(50, "s,a,x,a,y,a,heads").add(50, "s,b,x,a,y,a,tails");
  EXPECT_EQ(sample.learn(0.05).state_count, 7);
}

// Each of the later histories is within 0.272 of the first, whose own frequency is 0.5. Tested against the
// merged counts, with a frequency of 0.625, the last would fail.
TEST(Alergia, TestsTheCountsOfTheTreeAndNotTheMergedOnes) {
  Sample sample;
  sample.add(50, "s,a,x,a,heads").add(50, "s,a,x,a,tails").add(75, "s,b,x,a,heads").add(25, "s,b,x,a,tails");
  sample.add(25, "s,c,x,a,heads").add(75, "s,c,x,a,tails");
  EXPECT_EQ(sample.row(sample.learn(0.05), "s,c,x", "a").total, 300);
}

TEST(Alergia, ARefusalKeepsTheStateAndTellsStatesApart) {
  Sample sample;
  sample.add(30, "s,a,x,a,!disabled,b,y").add(30, "s,b,x,a,y");
  const Hypothesis hypothesis = sample.learn(0.05);
  EXPECT_TRUE(sample.row(hypothesis, "s,a,x", "a").is_disabled());
  EXPECT_EQ(sample.row(hypothesis, "s,a,x", "b").total, 30);
  EXPECT_EQ(sample.row(hypothesis, "s,b,x", "a").total, 30);
  EXPECT_TRUE(sample.row(hypothesis, "s,b,x", "b").is_untried());
}

TEST(Alergia, FoldsOneLongRunIntoALoop) {
  Sample sample;
  assay::Run run = run_of("s,a,s", sample.alphabet);
  run.steps.resize(100'000, run.steps.front());
  sample.runs.add(run);
  for (const double epsilon : {0.05, 2.0}) {
    const Hypothesis hypothesis = sample.learn(epsilon);
    EXPECT_EQ(hypothesis.state_count, 1);
    EXPECT_EQ(hypothesis.rows.front().total, 100'000);
  }
}

TEST(Alergia, CountsAreThoseOfTheRunsWhateverItMerges) {
  Sample sample;
  Random random(1);
  const std::vector<std::string> steps{",a,x", ",a,y", ",b,x", ",b,y", ",b,!disabled"};
  for (int count = 0; count < 300; ++count) {
    std::string line = random.chance(0.5) ? "x" : "y";
    while (random.chance(0.85)) line += steps[random.below(steps.size())];
    sample.add(1, line);
  }
  for (const double epsilon : {0.05, 1.0, 1.5, 2.0}) {
    Hypothesis left = sample.learn(epsilon);
    for (std::size_t index = 0; index < sample.runs.run_count(); ++index) {
      StateId state = left.find_start(sample.runs[index].initial)->to;
      for (const Step step : sample.runs[index].steps) {
        Hypothesis::Row& row = left.rows[left.row_index(state, step.input)];
        --(step.output == disabled_output ? row.refusals : row.total);
        if (step.output == disabled_output) continue;
        const Hypothesis::Edge* edge = left.find_edge(state, step);
        ASSERT_NE(edge, nullptr);
        --left.edges[edge - left.edges.data()].count;
        state = edge->to;
      }
    }
    for (const Hypothesis::Row& row : left.rows) EXPECT_TRUE(row.is_untried());
    for (const Hypothesis::Edge& edge : left.edges) EXPECT_EQ(edge.count, 0);
  }
}

TEST(Absorbing, ItsStateTakesNoInputAndRunsMayNotLeaveIt) {
  Sample sample;
  sample.add(5, "s,a,end&won").add(5, "s,b,s,a,end&won,a,end&won");
  const auto merger = with_absorbing(hoeffding_merger(0.05), Absorbing({"end"}));
  const Hypothesis hypothesis = merger->merge(sample.runs, sample.alphabet);
  EXPECT_TRUE(sample.row(hypothesis, "s,a,end&won", "a").is_disabled());
  EXPECT_TRUE(sample.row(hypothesis, "s,a,end&won", "b").is_disabled());
  sample.add(1, "s,a,end&won,b,s");
  EXPECT_THROW(merger->merge(sample.runs, sample.alphabet), InputError);
}

TEST(Absorbing, TheMergerInsideIsToldToWindUp) {
  struct Listener : Merger {
    explicit Listener(bool& is_told) : is_told(is_told) {}
    Hypothesis merge(const RunStore& /*runs*/, const Alphabet& /*alphabet*/) override { return {}; }
    void wind_up() override { is_told = true; }
    bool& is_told;
  };
  bool is_told = false;
  with_absorbing(std::make_unique<Listener>(is_told), Absorbing({"end"}))->wind_up();
  EXPECT_TRUE(is_told);
}

}  // namespace
}  // namespace assay
