#include "assay/learn/design/separation.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace assay {
namespace {

using Outcomes = std::vector<Hypothesis::Edge>;

/// Output 1 leads to states 0 and 1, the only rivals. A row without outcomes is refused.
Separation separation_with(std::size_t input_count, const std::vector<Outcomes>& rows) {
  Hypothesis hypothesis{.input_count = input_count,
                        .state_count = rows.size() / input_count,
                        .starts = {{OutputId(1), StateId(0), 1000}}};
  for (const Outcomes& outcomes : rows) hypothesis.add_row(outcomes, outcomes.empty() ? 1 : 0);
  return separation_of(hypothesis);
}

Hypothesis::Edge edge(int output, int to, std::uint64_t count) {
  return {OutputId(output), StateId(to), count};
}

TEST(Separation, OfOneStepIsTheSquaredHellingerDistance) {
  const Separation found =
      separation_with(1, {{edge(1, 1, 90), edge(2, 2, 10)}, {edge(1, 1, 40), edge(2, 2, 60)}, {}});
  const double distance = 1 - std::sqrt(0.9 * 0.4) - std::sqrt(0.1 * 0.6);
  EXPECT_NEAR(found.by_state[0], distance, 1e-12);
  EXPECT_NEAR(found.by_state[1], distance, 1e-12);
  EXPECT_EQ(found.by_state[2], 0);
}

TEST(Separation, AnInputThatMergesTheRivalsTellsNothing) {
  // The first input swaps them, the second takes both to state 0, and only state 1 refuses the third.
  const Separation found = separation_with(
      3, {{edge(1, 1, 5)}, {edge(1, 0, 5)}, {edge(2, 0, 5)}, {edge(1, 0, 5)}, {edge(1, 0, 5)}, {}});
  for (const std::size_t first : {0U, 3U}) {
    EXPECT_GT(found.by_row[first], 0.5);
    EXPECT_LT(found.by_row[first], 1);
    EXPECT_EQ(found.by_row[first + 1], 0);
    EXPECT_EQ(found.by_row[first + 2], 1);
  }
}

}  // namespace
}  // namespace assay
