#include "assay/stats/bounded_mean.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "assay/base/random.hpp"
#include "assay/stats/long_run_mean.hpp"

namespace assay {
namespace {

using Side = BoundedMean::Side;

/// Looks after every number, until a side is shown.
template <class Draw>
BoundedMean watched(BoundedMean bets, int most, const Draw& draw) {
  for (int count = 0; count < most && !bets.side(); ++count) {
    const double number = draw();
    bets.add(number, number);
    bets.decide();
  }
  return bets;
}

TEST(BoundedMean, SeldomShowsASideOfTheTrueMean) {
  Random random(1);
  int below = 0;
  int above = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const auto side = watched({0, 1, 0.2, true, 0.9}, 500, [&] { return random.chance(0.2) ? 1 : 0; }).side();
    below += side == Side::below ? 1 : 0;
    above += side == Side::above ? 1 : 0;
  }
  EXPECT_LE(below, 30);
  EXPECT_LE(above, 30);
}

TEST(BoundedMean, CoversASkewedMeanWhereItStops) {
  Random random(2);
  int missed = 0;
  for (int trial = 0; trial < 100; ++trial) {
    // Mostly about -5, and now and then 100: the mean is 0.25.
    const BoundedMean bets = watched({-10, 100, 5, false, 0.9}, 5000,
                                     [&] { return random.chance(0.05) ? 100 : -10 * random.uniform(); });
    const auto [lower, upper] = bets.interval();
    missed += lower <= 0.25 && 0.25 <= upper ? 0 : 1;
    if (bets.side() == Side::below) {
      EXPECT_LE(upper, 5);
    }
  }
  EXPECT_LE(missed, 10);
}

TEST(BoundedMean, NeedsLittleMoreThanTheRuleOfThree) {
  int runs = 0;
  EXPECT_EQ(watched({0, 1, 0.01, true, 0.95}, 1000, [&] { return ++runs * 0; }).side(), Side::below);
  EXPECT_GE(runs, 299);
  EXPECT_LE(runs, 450);
}

TEST(BoundedMean, HasNoBoundOnASideWithoutARange) {
  const BoundedMean bets = watched({0, INFINITY, 10, false, 0.95}, 1000, [] { return 2; });
  EXPECT_FALSE(bets.side());
  EXPECT_NEAR(bets.interval().first, 2, 0.02);
  EXPECT_EQ(bets.interval().second, INFINITY);
}

TEST(LongRunMean, AllowsForBursts) {
  Random random(3);
  int wrong = 0;
  double correlation_time = 0;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<double> series;
    for (bool is_down = false; series.size() < 10'000; series.push_back(is_down ? 1 : 0))
      is_down = random.chance(is_down ? 0.95 : 0.05 / 19);
    const LongRunMean found = long_run_mean(series, 0, 1, 0.05, true, 0.95);
    wrong += found.side ? 1 : 0;
    correlation_time += found.correlation_time / 100;
  }
  EXPECT_LE(wrong, 5);
  // A chain of two states with the eigenvalue r has (1 + r) / (1 - r), and the estimate errs on the safe
  // side.
  EXPECT_GT(correlation_time, 37);
  EXPECT_LT(correlation_time, 37 * 1.8);
}

TEST(LongRunMean, WaitsWhileTheSeriesMovesTowardsTheThreshold) {
  // A cache fills, and its share of misses falls from a half to nothing.
  Random random(1);
  std::vector<double> misses(5000);
  for (std::size_t at = 0; at < misses.size(); ++at)
    misses[at] = random.chance(0.5 * std::exp(static_cast<double>(at) / -5000)) ? 1 : 0;
  EXPECT_FALSE(long_run_mean(misses, 0, 1, 0.05, true, 0.95, UnseenBursts()).side);
  EXPECT_EQ(long_run_mean(misses, 0, 1, 0.7, true, 0.95, UnseenBursts()).side, BoundedMean::Side::below);
  EXPECT_EQ(long_run_mean(misses, 0, 1, 0.05, true, 0.95).side, BoundedMean::Side::above);
}

TEST(LongRunMean, AllowsForBurstsThatItHasNotSeen) {
  const auto judged = [](std::size_t length, std::size_t errors) {
    std::vector<double> series(length);
    for (std::size_t at = 0; at < errors; ++at) series[at * length / errors] = 1;
    return long_run_mean(series, 0, 1, 0.01, true, 0.95, UnseenBursts{.length = 30, .length_if_quiet = 100});
  };
  // A share of 1% in bursts of b is missed in n steps with a chance of exp(-n / 100b).
  EXPECT_FALSE(judged(29'000, 0).side);
  EXPECT_TRUE(judged(30'000, 0).side);
  EXPECT_NEAR(judged(5000, 0).upper, 30 * std::log(20) / 5000, 1e-12);
  // Lone errors take up half of the room.
  EXPECT_FALSE(judged(17'000, 85).side);
  EXPECT_TRUE(judged(18'000, 90).side);
}

}  // namespace
}  // namespace assay
