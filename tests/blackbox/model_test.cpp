#include <cmath>

#include "assay/blackbox/constants.hpp"
#include "assay/blackbox/evidence.hpp"
#include "assay/blackbox/model/anomaly.hpp"
#include "assay/blackbox/model/fit.hpp"
#include "assay/campaign/premises.hpp"
#include "blackbox/recorded.hpp"

namespace assay::blackbox {
namespace {

using Tilt = Recorded;

TEST_F(Tilt, SpansTheLikelihoodIntervalOfACoin) {
  add("ok,a,bad", 20);
  add("ok,a,ok", 80);
  const ProductMdp coin = merged(R"(P<=0.5 [ X "bad" ])");
  const auto drop = [](double chance) {
    return 20 * std::log(0.2 / chance) + 80 * std::log(0.8 / (1 - chance));
  };
  const double most = strongest_alternative(coin, 3, random).gain;
  const double least = least_gain(coin, Play(coin, coin.best), 3);
  EXPECT_LT(least, 0.2);
  EXPECT_GT(most, 0.2);
  EXPECT_NEAR(drop(least), 3, 0.1);
  EXPECT_NEAR(drop(most), 3, 0.1);
}

TEST_F(Tilt, MayUseTheInputThatLooksSafer) {
  add("ok,a,bad", 200);
  add("ok,a,ok", 800);
  add("ok,b,bad", 1);
  add("ok,b,ok", 9);
  const ProductMdp coins = merged(R"(P<=0.3 [ F<=1 "bad" ])");
  EXPECT_NEAR(coins.best_gain, 0.2, 1e-9);
  EXPECT_GT(strongest_alternative(coins, 3, random).gain, 0.4);
}

class Leaks : public Recorded {
 protected:
  std::vector<OpenRow> open(const std::string& property) {
    const ProductMdp product = merged(property);
    return open_rows(product, Paths(product, learner.runs()), Play(product, product.best), 3, random);
  }
};

// A leak q crosses if 1 - (1 - q)^7 > 0.1, and n clean tries rule it out if (1 - q)^n < exp(-3): n = 199.3.
TEST_F(Leaks, AreRuledOutAfterTheTriesThatTheBoundCallsFor) {
  const std::string property = R"(P<=0.1 [ F<=7 "bad" ])";
  add_quiet("a", 1000);
  add_quiet("b", 190);
  const std::vector<OpenRow> rows = open(property);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].row, ChoiceId(1));
  EXPECT_EQ(rows[0].tries, 190);
  EXPECT_NEAR(rows[0].shift, 1 - std::exp(-3.0 * 7 / 190), 0.004);
  EXPECT_NEAR(rows[0].tries_needed, 10, 10);
  add_quiet("b", 20);
  EXPECT_TRUE(open(property).empty());
}

TEST_F(Leaks, WithoutABoundAreRuledOutDownToTheRarestOutput) {
  const std::string property = R"(P<=0.1 [ F "bad" ])";
  add_quiet("a", static_cast<int>(-3 / std::log1p(-rarest_output)));
  EXPECT_EQ(open(property).size(), 1);
  add_quiet("a");
  EXPECT_TRUE(open(property).empty());
}

using Anomalies = Recorded;

TEST_F(Anomalies, ASplitGivesARiskySequenceItsOwnRow) {
  add("ok,a,ok,b,ok,b,bad", 30);
  add_quiet("abb", 70);
  add_quiet("bbb", 300);
  add_quiet("baa", 300);
  const std::string property = R"(P<=0.2 [ F<=3 "bad" ])";
  const ProductMdp whole = merged(property);
  EXPECT_FALSE(whole.crosses());
  const auto anomaly = strongest_anomaly(whole, Paths(whole, learner.runs()));
  ASSERT_TRUE(anomaly);
  const ProductMdp split(split_at(*anomaly, one_state(), learner.runs()), alphabet, query_of(property));
  EXPECT_NEAR(split.best_gain, 0.3, 0.01);
}

TEST_F(Anomalies, AnEvenRiskSplitsNothing) {
  for (int run = 0; run < 2000; ++run) {
    std::string line = "ok";
    for (int step = 0; step < 6 && !line.ends_with("bad"); ++step)
      line += std::string(random.chance(0.5) ? ",a," : ",b,") + (random.chance(0.02) ? "bad" : "ok");
    add(line);
  }
  EXPECT_FALSE(refine(one_state(), learner.runs(), alphabet, query_of(R"(P<=0.3 [ F<=6 "bad" ])")).is_split);
}

using Misfit = Recorded;

TEST_F(Misfit, AlternatingOutputsAreTooMuchForOneState) {
  add("ok,a,up,a,ok,a,up,a,ok", 50);
  EXPECT_TRUE(misfits(one_state(), learner.runs(), 0.1));
}

// Each output is fixed by the whole run so far, but looks like a fair coin from the last few steps.
TEST_F(Misfit, ThePastTellsEvenIfFewPastsRepeat) {
  for (int run = 0; run < 150; ++run) {
    std::string line = "ok";
    for (std::uint64_t state = 0, step = 0; step < 60; ++step) {
      const std::size_t input = random.below(2);
      state = Random(state, input)();
      line += std::string(input == 0 ? ",a," : ",b,") + (state % 2 == 0 ? "ok" : "up");
    }
    add(line);
  }
  EXPECT_TRUE(misfits(one_state(), learner.runs(), 0.1));
}

TEST_F(Misfit, ACoinNeedsOnlyOneState) {
  for (int run = 0; run < 150; ++run) {
    std::string line = "ok";
    for (int step = 0; step < 60; ++step)
      line += std::string(random.chance(0.5) ? ",a," : ",b,") + (random.chance(0.3) ? "ok" : "up");
    add(line);
  }
  EXPECT_FALSE(misfits(one_state(), learner.runs(), 0.1));
}

using Premises = Recorded;

TEST_F(Premises, IndependentRunsRaiseNoAlarmButDriftDoes) {
  const auto toss = [&](double chance, int runs) {
    for (int run = 0; run < runs; ++run)
      add(random.chance(chance) ? "ok,a,bad" : random.chance(0.5) ? "ok,a,ok,a,ok" : "ok,a,ok,a,up");
  };
  toss(0.2, 1000);
  EXPECT_EQ(broken_premise(learner.runs(), alphabet), std::nullopt);
  toss(0.4, 1000);
  EXPECT_TRUE(broken_premise(learner.runs(), alphabet).value_or("").contains("drifts"));
}

using Weighing = Recorded;

TEST_F(Weighing, DependsOnTheRunsAloneAndLaterOnesCanOverturnIt) {
  const Query query = query_of(R"(P<=0.2 [ F<=2 "bad" ])");
  const Terms terms{.has_system = false};
  const TestRuns tests(GainScale(query, {}));
  const Replays replays(query, GainScale(query, {}), "test", 2, 3);
  const AttemptsByName cycles;
  const Record record{query, terms, {}, alphabet, learner.runs(), tests, replays, cycles};
  for (const char* const letters : {"aa", "ab", "ba", "bb"}) add_quiet(letters, 200);
  add("ok,a,bad", 4);

  const auto first = weigh(record, one_state(), Effort::for_verdict);
  EXPECT_TRUE(first->gaps.empty());
  EXPECT_EQ(first->argument, Argument::staying);
  const auto again = weigh(record, one_state(), Effort::for_report);
  EXPECT_EQ(again->gaps, first->gaps);
  EXPECT_EQ(again->plausible_gains().lower, first->plausible_gains().lower);
  EXPECT_EQ(again->plausible_gains().upper, first->plausible_gains().upper);

  add("ok,a,bad", 400);
  EXPECT_EQ(weigh(record, one_state(), Effort::for_verdict)->argument, Argument::crossing_in_model);
}

}  // namespace
}  // namespace assay::blackbox
