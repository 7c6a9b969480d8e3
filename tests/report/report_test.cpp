#include <cmath>

#include "assay/formats/models/syntaxes.hpp"
#include "assay/report/conditions.hpp"
#include "assay/report/html.hpp"
#include "assay/report/json.hpp"
#include "assay/report/numbers.hpp"
#include "assay/report/strategy_words.hpp"
#include "assay/report/text.hpp"
#include "support/scratch.hpp"

namespace assay {
namespace {

using Lines = std::vector<std::string>;

/// Sends `inputs` in turn while the system says `on`, and stops when it says `off`.
Strategy sequence(const Lines& inputs) {
  Strategy strategy;
  const OutputId on = strategy.alphabet.outputs.intern("on");
  const OutputId off = strategy.alphabet.outputs.intern("off");
  strategy.start = {MemoryId(), MemoryId(0)};
  for (const std::string& name : inputs) {
    const InputId input = strategy.alphabet.inputs.intern(name);
    const MemoryId next(strategy.memories.size() + 1);
    strategy.memories.push_back(
        {.rules = {{0, {input}}}, .edges = {{{input, on}, next}, {{input, off}, MemoryId(inputs.size())}}});
  }
  strategy.memories.emplace_back();
  return strategy;
}

Findings failure(const std::string& symbol) {
  const Result result{.property = R"(P<=0.05 [ F "off" ])",
                      .estimate = Estimate{0.05912, 0.05123, 0.06789},
                      .threshold = 0.05,
                      .verdict = Verdict::fails,
                      .basis = Basis::reproduced,
                      .strategy = std::make_shared<Strategy>(sequence({"a", symbol})),
                      .example_run = {"on", "a", "on", symbol, "off"}};
  Model model = parse_dot(source_of(R"(digraph { s [label=on]; s -> s [label="a:1"]; __start0 -> s })"));
  model.output[0] = model.alphabet.outputs.intern(symbol);
  return {.steps = 18211,
          .runs = 1604,
          .confidence = 0.95,
          .model = std::make_shared<Model>(model),
          .results = {result}};
}

TEST(Text, GivesTheVerdictItsGroundsAndTheStrategy) {
  EXPECT_EQ(findings_text(failure("b")), R"(FAILS  P<=0.05 [ F "off" ]
  The requirement is not met: the probability can be above 0.05.
  With the worst inputs, the probability is about 0.0591 (95% interval 0.0512 to 0.0679).
  Fresh runs showed this, with no assumption about the system's states.
  Worst strategy:
    1. Send "a". On "off", stop; on "on", go to 2.
    2. Send "b". Then stop.
  Example run: on -a-> on -b-> off

18,211 steps in 1,604 runs. The model has 1 state and 1 transition.
)");
}

TEST(Text, DoesNotPassAPathOfTheModelOffAsARun) {
  Findings findings = failure("b");
  findings.results[0].verdict.reset();
  EXPECT_TRUE(findings_text(findings).contains("Example run in the model: on"));
}

TEST(Text, SpellsOutControlCharacters) {
  const Findings findings = failure("\x1b[2J\xC2\x9B\r\n\xFF");
  EXPECT_TRUE(findings_text(findings).contains(R"(Send "\x1b[2J\u009b\x0d\n\xff")"));
  EXPECT_EQ(findings_json(findings).find_first_of("\x1b\x9B\r\xFF"), std::string::npos);
}

TEST(Figures, AreNeverRoundedOnToTheThreshold) {
  EXPECT_EQ(Figures({0.4, 0.05004, 0.9}, 0.05).lower, "0.05004");
  EXPECT_EQ(Figures({0.99999999, 0.99999999, 0.99999999}, std::nullopt).value, "0.99999999");
  EXPECT_EQ(Figures({0.5000001, 0.4999999, 0.5000002}, std::nullopt).value, "0.5");
  EXPECT_EQ(Figures({1234.5, 100, HUGE_VAL}, std::nullopt).upper, "infinity");
  EXPECT_EQ(percent(0.99999), "99.999%");
}

TEST(StrategyWords, TakeTheSimplestTrueFormAndStayShort) {
  EXPECT_EQ(strategy_words(sequence({"a", "a", "a"}), {}, 6), Lines{R"(Send "a" every time.)"});

  Strategy reactive = sequence({"a", "b"});
  reactive.memories[0].edges[0].to = MemoryId(0);
  reactive.memories[0].edges[1].to = MemoryId(1);
  reactive.memories[1].edges.clear();
  EXPECT_EQ(strategy_words(reactive, {}, 6), (Lines{R"(On "on", send "a".)", R"(On "off", send "b".)"}));

  Lines inputs(1000, "a");
  inputs.back() = "b";
  const Lines lines = strategy_words(sequence(inputs), {}, 6);
  EXPECT_EQ(lines.size(), 7);
  EXPECT_TRUE(lines.back().starts_with("And 994 more lines"));
}

TEST(StrategyWords, MentionOnlyTheTimesThatCanOccur) {
  Strategy strategy = sequence({"a", "b"});
  strategy.memories[0].rules.push_back({2, {InputId(1)}});
  EXPECT_TRUE(strategy_words(strategy, {}, 6)[0].starts_with(R"(1. Send "a". )"));
  strategy.memories[1].edges[0].to = MemoryId(0);
  EXPECT_TRUE(strategy_words(strategy, {}, 6)[0].starts_with(R"(1. Send "a" (after 2 steps, send "b"). )"));
}

TEST(StrategyWords, NameOnlyWhatTellsOutputsApart) {
  const std::vector<Names> signs =
      telling_signs({{"n=0&up&k=1", "n=0&up&k=2"}, {"n=1&k=1"}, {"n=2&k=1", "n=3&k=2"}});
  EXPECT_EQ(signs, (std::vector<Names>{{"up"}, {"n=1"}, {"n=2&k=1", "n=3&k=2"}}));
}

TEST(Json, LeavesOutWhatDoesNotApply) {
  const Findings findings{.results = {{.property = "p", .estimate = Estimate{HUGE_VAL, 2, HUGE_VAL}},
                                      {.property = "q", .truth = false}}};
  EXPECT_EQ(findings_json(findings),
            R"({"results":[{"property":"p","value":"Infinity","lower":2.0,"upper":"Infinity"},)"
            R"({"property":"q","value":false}]})"
            "\n");
}

TEST(Page, KeepsSymbolsAsTextAndQuotesTheCommand) {
  const std::string symbol = "<img src=x>";
  Findings findings = failure(symbol);
  findings.results[0].name = findings.results[0].reason = symbol;
  findings.notes = {symbol};
  findings.parameters = {{symbol, {0.5, 0.4, 0.6}}};
  findings.draws = {{{0.4}, {Verdict::holds}}, {{0.6}, {Verdict::fails}}};
  findings.regions = Regions{{symbol}, {{0}, {1}}, {{{0}, {0.5}, Verdict::holds}}, {0.5, 0, 0.5}};
  const std::string page = findings_html(findings, Lines{"assay", "--run", "it's $HOME", "", symbol});
  for (const std::string& markup : {page, findings_fragment(findings), model_fragment(*findings.model)}) {
    EXPECT_FALSE(markup.contains("<img"));
    EXPECT_TRUE(markup.contains("&lt;img src=x&gt;"));
  }
  EXPECT_TRUE(page.contains(R"(assay --run 'it'\''s $HOME' '' )"));
}

}  // namespace
}  // namespace assay
