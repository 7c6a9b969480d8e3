#include <gtest/gtest.h>

#include "assay/blackbox/bets/script.hpp"
#include "assay/report/instructions.hpp"

namespace assay {
namespace {

/// Each letter is an input.
std::string script_said(std::string_view letters, std::size_t most_lines = 6) {
  Alphabet alphabet;
  alphabet.outputs.intern("ok");
  const OutputId bad = alphabet.outputs.intern("bad");
  std::vector<bool> is_last(alphabet.outputs.size());
  is_last[bad] = true;
  std::vector<InputId> inputs;
  for (const char& letter : letters) inputs.push_back(alphabet.inputs.intern({&letter, 1}));
  const auto lines = instructions(blackbox::strategy_of(inputs, alphabet, is_last), {}, most_lines);
  EXPECT_EQ(lines.size(), 1);
  return lines.at(0);
}

TEST(ScriptWords, FoldRepeatsAndCycles) {
  EXPECT_EQ(script_said("p"), R"(Send "p".)");
  EXPECT_EQ(script_said(std::string(1200, 'p')), R"(Send "p" 1,200 times.)");
  EXPECT_EQ(script_said("lqcqcqcg"), R"(Send "l", then "q" and "c" in turn 3 times, then "g".)");
  EXPECT_EQ(script_said("abcabca"), R"(Send "a", "b" and "c" in turn twice, then "a".)");
}

TEST(ScriptWords, LeaveToACycleTheInputThatBeginsIt) {
  EXPECT_EQ(script_said("aaaabababab"), R"(Send "a" 3 times, then "a" and "b" in turn 4 times.)");
}

TEST(ScriptWords, KeepTheLaterInputsOfOneThatNeverEnds) {
  Alphabet alphabet;
  alphabet.outputs.intern("ok");
  const std::vector inputs{alphabet.inputs.intern("a"), alphabet.inputs.intern("b")};
  Strategy strategy = blackbox::strategy_of(inputs, alphabet, std::vector<bool>(alphabet.outputs.size()));
  strategy.memories[strategy.otherwise].rules.pop_back();
  EXPECT_EQ(instructions(strategy, {}, 6),
            std::vector<std::string>{R"(Send "a" (after 1 step, send "b") every time.)"});
}

TEST(ScriptWords, CountWhatTheyLeaveOut) {
  EXPECT_EQ(script_said("abcdefg", 1),
            R"(Send "a", then "b", then "c", then "d", then 3 more inputs; a saved strategy has them all.)");
}

}  // namespace
}  // namespace assay
