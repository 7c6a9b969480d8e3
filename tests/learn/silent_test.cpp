#include <gtest/gtest.h>

#include "assay/learn/silent/routine.hpp"
#include "assay/learn/silent/silence.hpp"

namespace assay {
namespace {

constexpr InputId work(0);
constexpr InputId rest(1);
constexpr OutputId busy(1);
constexpr OutputId stalled(2);
constexpr std::size_t shown_outputs = 3;

/// Four states in a row. Working moves on, but stalls so often in 100 times. Resting is refused in the first.
Hypothesis corridor(std::uint64_t stalls) {
  Hypothesis hypothesis{.input_count = 2, .state_count = 4, .starts = {{busy, StateId(0), 100}}};
  for (const StateId state : hypothesis.states()) {
    const StateId next(std::min<std::size_t>(state + 1, 3));
    hypothesis.add_row(std::vector<Hypothesis::Edge>{{busy, next, 100 - stalls}, {stalled, state, stalls}},
                       0);
    hypothesis.add_row(std::vector<Hypothesis::Edge>{{busy, state, state == StateId(0) ? 0U : 20U}},
                       state == StateId(0) ? 1 : 0);
  }
  return hypothesis;
}

TEST(Silence, IsHiddenUnlessOutputsTellTheWay) {
  const std::vector<double> working{1, 0, 1, 0, 1, 0, 1, 0};
  const std::vector<double> resting{1, 0, 1, 9, 0, 0, 0, 0};
  const Silence silence = find_silence(corridor(0), shown_outputs).value_or(Silence());
  // The first state refuses what the second takes, so they do not look alike.
  ASSERT_EQ(silence.chances, (std::vector<double>{0, 0, 1, 0, 1, 0, 0, 0}));
  EXPECT_EQ(silence.inputs, std::vector{work});
  EXPECT_EQ(silence.steps_of(working), Silent::hidden);
  EXPECT_EQ(silence.steps_of(resting), Silent::few);

  const Silence forking = find_silence(corridor(10), shown_outputs).value_or(Silence());
  ASSERT_EQ(forking.inputs, std::vector{work});
  EXPECT_EQ(forking.steps_of(working), Silent::forking);
}

TEST(Routine, LeavesOneInputInEachStateUnlessThatIsRefused) {
  const Hypothesis kept = keeping_to(routine_of({rest, work, rest, rest}, shown_outputs), corridor(0));
  // It cannot rest at first and so works, works again as told, and then rests for ever.
  ASSERT_EQ(kept.state_count, 3);
  for (const StateId state : kept.states()) {
    const bool rests = state == StateId(2);
    EXPECT_EQ(kept.row(state, work).is_disabled(), rests);
    EXPECT_EQ(kept.row(state, rest).is_disabled(), !rests);
  }
  EXPECT_TRUE(kept.is_certain_loop(StateId(2), rest));
}

TEST(Routine, CommonSequencesAllowForRunsThatEndEarly) {
  RunStore runs;
  const auto add = [&](int times, const std::vector<InputId>& inputs) {
    assay::Run run{.initial = busy};
    for (const InputId input : inputs) run.steps.push_back({input, busy});
    for (int time = 0; time < times; ++time) runs.add(run);
  };
  add(50, {rest, rest, rest});
  add(70, {work});
  add(10, {work, rest, work});
  add(3, {rest, work, work});
  const std::vector<std::vector<InputId>> expected{{work, rest, work}, {rest, rest, rest}};
  EXPECT_EQ(common_sequences(runs, 4, 10), expected);
}

}  // namespace
}  // namespace assay
