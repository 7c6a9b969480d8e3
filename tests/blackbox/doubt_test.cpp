#include <gtest/gtest.h>

#include <cmath>

#include "assay/blackbox/doubt/misfit.hpp"
#include "assay/blackbox/doubt/rival.hpp"
#include "assay/blackbox/doubt/split.hpp"
#include "assay/blackbox/doubt/survey.hpp"
#include "assay/blackbox/doubt/what_if.hpp"
#include "assay/campaign/premises.hpp"
#include "assay/language/property.hpp"
#include "support/runs.hpp"

namespace assay {
namespace {

/// Runs on inputs a and b that show "ok" until they end in "bad", under a hypothesis with a single state.
class OneState : public testing::Test {
 protected:
  void add(const std::string& run, int times = 1) {
    for (int time = 0; time < times; ++time) learner.add(run_of(run, alphabet));
  }

  Hypothesis hypothesis() const { return one_state(learner.runs()); }

  Hypothesis one_state(const RunStore& runs) const {
    const std::size_t outputs = alphabet.outputs.size();
    std::vector<std::uint64_t> counts(alphabet.inputs.size() * outputs);
    for (const Step step : runs.tape()) {
      if (step.input.exists()) ++counts[step.input * outputs + step.output];
    }
    Hypothesis one{.input_count = alphabet.inputs.size(), .state_count = 1};
    one.starts = {{alphabet.outputs.find("ok"), StateId(0), runs.run_count()}};
    for (const InputId input : one.inputs()) {
      Hypothesis::Row& row = one.rows.emplace_back(static_cast<std::uint32_t>(one.edges.size()));
      for (const OutputId output : alphabet.outputs.ids()) {
        const std::uint64_t count = counts[input * outputs + output];
        if (count > 0) one.edges.push_back({output, StateId(0), count});
        row.total += count;
      }
      row.last_edge = static_cast<std::uint32_t>(one.edges.size());
    }
    return one;
  }

  std::unique_ptr<Survey> survey(const std::string& property, Hypothesis of) const {
    return std::make_unique<Survey>(std::move(of), learner, Query(parse_property(property)),
                                    std::vector<std::string>{"bad"});
  }

  Context context(const Survey& survey, std::string_view inputs) const {
    HistoryId history = Histories::empty;
    const auto id = [&](char name) { return alphabet.inputs.find({&name, 1}); };
    for (const char name : inputs.substr(0, inputs.size() - 1))
      history = survey.counts.histories().after(history, id(name));
    return {history, id(inputs.back()), StateId()};
  }

  Alphabet alphabet;
  Learner learner{alphabet};
  Random random{1};
};

TEST_F(OneState, RivalsOfACoinSpanItsLikelihoodInterval) {
  add("ok,a,bad", 20);
  add("ok,a,ok", 80);
  const auto coin = survey(R"(P<=0.5 [ X "bad" ])", hypothesis());
  const auto drop = [](double chance) {
    return 20 * std::log(0.2 / chance) + 80 * std::log(0.8 / (1 - chance));
  };
  const double most = strongest_rival(coin->game, 3, random).gain;
  const double least = least_gain(coin->game, coin->game.solution, 3);
  EXPECT_LT(least, 0.2);
  EXPECT_GT(most, 0.2);
  EXPECT_NEAR(drop(least), 3, 0.1);
  EXPECT_NEAR(drop(most), 3, 0.1);
}

TEST_F(OneState, TheStrongestRivalMayUseTheInputThatLooksSafer) {
  add("ok,a,bad", 200);
  add("ok,a,ok", 800);
  add("ok,b,bad", 1);
  add("ok,b,ok", 9);
  const auto coins = survey(R"(P<=0.3 [ F<=1 "bad" ])", hypothesis());
  EXPECT_NEAR(coins->prospects.total(), 0.2, 1e-9);
  EXPECT_GT(strongest_rival(coins->game, 3, random).gain, 0.4);
}

TEST_F(OneState, ALeakActsAsOftenAsItsSequenceFitsTheHorizon) {
  add("ok,a,ok,b,ok");
  const auto safe = survey(R"(P<=0.5 [ F<=7 "bad" ])", hypothesis());
  WhatIf what_if(safe->counts, safe->prospects, nullptr);
  for (const auto& [inputs, times] : {std::pair{"a", 7}, {"ab", 3}, {"abb", 2}, {"aba", 3}, {"aaaaa", 3}}) {
    EXPECT_NEAR(what_if.shift(context(*safe, inputs), 0.1, 1), 1 - std::pow(0.9, times), 1e-12) << inputs;
  }
}

/// The best gain over the tree of all runs, if `context` leaks.
double leaky_gain(const Survey& survey, const Context& context, double leak, StateId state,
                  const std::vector<InputId>& sent) {
  const Game& game = survey.game;
  if (game.objective.settled[state] || sent.size() == game.objective.horizon) return game.payoff(state);
  const auto pattern = survey.counts.histories().inputs(context.history);
  const bool is_armed = context.acts_in(state, game) && sent.size() >= pattern.size() &&
                        std::ranges::equal(pattern, std::span(sent).last(pattern.size()));
  double best = 0;
  for (const ChoiceId choice : game.mdp().choices(state)) {
    std::vector<InputId> longer = sent;
    longer.push_back(game.input[choice]);
    double gain = 0;
    for (const std::size_t at : game.mdp().transitions(choice))
      gain += game.mdp().probability[at] * leaky_gain(survey, context, leak, game.mdp().target[at], longer);
    best = std::max(best, is_armed && game.input[choice] == context.input ? gain + leak * (1 - gain) : gain);
  }
  return best;
}

TEST_F(OneState, LeaksOnALearnedGraphAgreeWithBruteForce) {
  for (int run = 0; run < 150; ++run) {
    std::string line = "ok";
    for (std::size_t level = 0, step = 0; step < 6; ++step) {
      const bool climbs = random.chance(0.5);
      level = climbs ? (level + 1 + random.below(2)) % 4 : level / 2;
      line += climbs ? ",a," : ",b,";
      line += !climbs && random.chance(0.1 * level) ? "bad" : "at" + std::to_string(level);
    }
    add(line);
  }
  const auto graph = survey(R"(P<=0.5 [ F<=4 "bad" ])", learner.hypothesis());
  ASSERT_GE(graph->game.hypothesis.state_count, 4);
  WhatIf what_if(graph->counts, graph->prospects, nullptr);
  for (const Context& context : graph->counts.contexts()) {
    const double gain = leaky_gain(*graph, context, 0.2, graph->game.objective.starts[0].state, {});
    EXPECT_NEAR(what_if.shift(context, 0.2, 1), gain - graph->prospects.total(), 1e-12);
  }
}

TEST_F(OneState, ASplitGivesARiskySequenceItsOwnRow) {
  add("ok,a,ok,b,ok,b,bad", 30);
  add("ok,a,ok,b,ok,b,ok", 70);
  add("ok,b,ok,b,ok,b,ok,a,ok,a,ok,b,ok,a,ok", 300);
  const std::string property = R"(P<=0.2 [ F<=3 "bad" ])";
  const auto merged = survey(property, hypothesis());
  EXPECT_FALSE(merged->crosses());
  const auto secret = exposed_secret(merged->counts, merged->prospects);
  ASSERT_TRUE(secret);
  EXPECT_NEAR(survey(property, split_at(*secret, merged->counts, learner.runs()))->prospects.total(), 0.3,
              1e-9);
}

TEST_F(OneState, AlternatingOutputsAreTooMuchForOneState) {
  add("ok,a,up,a,ok,a,up,a,ok", 50);
  EXPECT_TRUE(misses_outputs(hypothesis(), learner.runs(), 0.1));
}

// Each output is fixed by the whole run so far, but looks like a fair coin from the last few steps.
TEST_F(OneState, ThePastTellsEvenIfFewPastsRepeat) {
  for (int run = 0; run < 150; ++run) {
    std::string line = "ok";
    for (std::uint64_t state = 0, step = 0; step < 60; ++step) {
      const std::size_t input = random.below(2);
      state = Random(state, input)();
      line += std::string(input == 0 ? ",a," : ",b,") + (state % 2 == 0 ? "ok" : "up");
    }
    add(line);
  }
  EXPECT_TRUE(misses_outputs(hypothesis(), learner.runs(), 0.1));
}

TEST_F(OneState, ARiskThatDependsOnThePastShowsBehindNoisyOutputs) {
  const auto misses = [&](double risk_after_b) {
    Learner runs(alphabet);
    for (int run = 0; run < 1000; ++run) {
      const bool after_b = run % 2 == 0;
      std::string line = after_b ? "ok,b,ok,a," : "ok,a,ok,a,";
      line += random.chance(after_b ? risk_after_b : 0.02) ? "bad" : "ok";
      for (int step = 0; step < 6 && !line.ends_with("bad"); ++step)
        line += random.chance(0.5) ? ",c,up" : ",c,ok";
      runs.add(run_of(line, alphabet));
    }
    const Survey merged(one_state(runs.runs()), runs, Query(parse_property(R"(P<=0.5 [ F<=2 "bad" ])")), {},
                        Scope::inputs);
    EXPECT_FALSE(misses_outputs(merged.game.hypothesis, runs.runs(), 0.1));
    return misses_risks(merged.game, merged.prospects, runs.runs(), 0.1);
  };
  EXPECT_TRUE(misses(0.25));
  EXPECT_FALSE(misses(0.02));
}

TEST_F(OneState, ACoinNeedsOnlyOneState) {
  for (int run = 0; run < 150; ++run) {
    std::string line = "ok";
    for (int step = 0; step < 60; ++step)
      line += std::string(random.chance(0.5) ? ",a," : ",b,") + (random.chance(0.3) ? "ok" : "up");
    add(line);
  }
  EXPECT_FALSE(misses_outputs(hypothesis(), learner.runs(), 0.1));
}

TEST_F(OneState, IndependentRunsRaiseNoAlarmButDriftDoes) {
  const auto toss = [&](double chance, int runs) {
    for (int run = 0; run < runs; ++run)
      add(random.chance(chance) ? "ok,a,bad" : random.chance(0.5) ? "ok,a,ok,a,ok" : "ok,a,ok,a,up");
  };
  toss(0.2, 1000);
  EXPECT_EQ(broken_premise(learner.runs(), alphabet), std::nullopt);
  toss(0.4, 1000);
  EXPECT_TRUE(broken_premise(learner.runs(), alphabet).value_or("").contains("drifts"));
}

}  // namespace
}  // namespace assay
