#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "assay/language/property.hpp"
#include "assay/learn/design/tour.hpp"
#include "assay/learn/evidence/row_prior.hpp"
#include "assay/learn/evidence/search.hpp"
#include "assay/learn/evidence/split_candidates.hpp"
#include "assay/learn/influence.hpp"
#include "assay/learn/learner.hpp"
#include "assay/learn/posterior/dwells.hpp"
#include "assay/learn/posterior/estimation.hpp"
#include "assay/learn/posterior/twins.hpp"
#include "assay/learn/recurrence.hpp"
#include "support/runs.hpp"

namespace assay {
namespace {

/// Changes the state, which starts at 0, and returns the output.
using Behaviour = std::function<std::string(int& state, int input, Random&)>;

struct Lab {
  Lab& add(std::size_t times, std::string_view line) {
    while (times-- > 0) learner.add(run_of(line, alphabet));
    return *this;
  }

  void sample(const Behaviour& behaviour, std::size_t runs, std::size_t length) {
    while (runs-- > 0) {
      std::string line = "start";
      int state = 0;
      for (std::size_t step = 0; step < length; ++step) {
        const int input = static_cast<int>(random.below(2));
        line += (input == 0 ? ",a," : ",b,") + behaviour(state, input, random);
      }
      add(1, line);
    }
  }

  StateId state_after(std::string_view line) {
    const assay::Run run = run_of(line, alphabet);
    const Hypothesis& hypothesis = learner.hypothesis();
    StateId state = hypothesis.find_start(run.initial)->to;
    for (const Step step : run.steps) state = hypothesis.find_edge(state, step)->to;
    return state;
  }

  ValueEstimate estimate(const std::string& property) {
    const Hypothesis& hypothesis = learner.hypothesis();
    const RowDraws rows = draw_pooled_rows(hypothesis, 40, random);
    return estimate_value(hypothesis, labelled_model(hypothesis, alphabet), rows,
                          Query(parse_property(property)), 0.95);
  }

  Alphabet alphabet;
  Learner learner{alphabet};
  Random random{1};
};

/// Every fourth `a` rings; `b` does nothing.
std::string counter(int& state, int input, Random& /*random*/) {
  return input == 0 && ++state % 4 == 0 ? "ring" : "quiet";
}

/// Six states behind two outputs, with an input that some of them refuse.
std::string tangle(int& state, int input, Random& random) {
  if (input == 1 && state % 3 == 2) return "!disabled";
  const bool is_heads = random.chance(0.15 + 0.14 * state);
  state = (2 * state + input + (is_heads ? 1 : 3)) % 6;
  return is_heads ? "heads" : "tails";
}

TEST(Learner, FindsAHiddenCounter) {
  Lab lab;
  lab.sample(counter, 60, 14);
  EXPECT_EQ(lab.learner.hypothesis().state_count, 4);
  EXPECT_EQ(lab.state_after("start,a,quiet,b,quiet,a,quiet,a,quiet,a,ring"), lab.state_after("start"));
}

TEST(Twins, AStepMayBeRiskierWhenItRepeats) {
  Lab lab;
  lab.add(60, "ok,ask,denied,ask,banned");
  lab.add(84, "ok,ask,denied,ask,denied,ask,banned").add(56, "ok,ask,denied,ask,denied,ask,denied");
  const OutputId denied = lab.alphabet.outputs.find("denied");
  const OutputId banned = lab.alphabet.outputs.find("banned");
  Hypothesis merged{
      .input_count = 1, .state_count = 3, .starts = {{lab.alphabet.outputs.find("ok"), StateId(0), 200}}};
  merged.add_row({{{denied, StateId(1), 200}}}, 0);
  merged.add_row({{{denied, StateId(1), 196}, {banned, StateId(2), 144}}}, 0);
  merged.add_row({}, 0);

  const Hypothesis twinned = with_twins(merged, lab.learner.runs());
  const auto risk = [&](StateId state) {
    return 1.0 * twinned.find_edge(state, {InputId(0), banned})->count / twinned.row(state, InputId(0)).total;
  };
  EXPECT_DOUBLE_EQ(risk(StateId(1)), 0.3);
  EXPECT_DOUBLE_EQ(risk(twinned.find_edge(StateId(1), {InputId(0), denied})->to), 0.6);
}

TEST(Dwells, UnrollALoopUpToTheWaitThatDiffers) {
  Lab lab;
  std::string waited = "q";
  for (const std::size_t hits : {10, 10, 10, 70, 10, 10}) {
    lab.add(hits, waited + ",fire,hit").add(100 - hits, waited + ",fire,miss");
    waited += ",wait,q";
  }
  const OutputId hit = lab.alphabet.outputs.find("hit");
  const Step wait{lab.alphabet.inputs.find("wait"), lab.alphabet.outputs.find("q")};
  Hypothesis merged{.input_count = 2, .state_count = 2, .starts = {{wait.output, StateId(0), 600}}};
  merged.add_row({{{hit, StateId(1), 120}, {lab.alphabet.outputs.find("miss"), StateId(1), 480}}}, 0);
  merged.add_row({{{wait.output, StateId(0), 1500}}}, 0);
  merged.add_row({}, 0);
  merged.add_row({}, 0);

  const Hypothesis unrolled = with_dwells(merged, tally_dwells(merged, lab.learner.runs()));
  EXPECT_EQ(unrolled.state_count, 6);
  StateId state(0);
  // The last state has the samples of both longer waits.
  for (const std::uint64_t hits : {10, 10, 10, 70, 20, 20}) {
    EXPECT_EQ(unrolled.find_edge(state, {InputId(0), hit})->count, hits);
    state = unrolled.find_edge(state, wait)->to;
  }
}

TEST(Recurrence, RefutesAnEdgeOnlyIfItComesBackFarTooOftenAfterTheSameSteps) {
  const auto unexplained = [](std::size_t after_b) {
    Lab lab;
    lab.add(after_b, "s,b,s,a,lost").add(31 - after_b, "s,b,s,a,s");
    lab.add(10 - after_b, "s,a,lost").add(959 + after_b, "s,a,s");
    const OutputId quiet = lab.alphabet.outputs.find("s");
    Hypothesis merged{.input_count = 2, .state_count = 1, .starts = {{quiet, StateId(0), 1000}}};
    merged.add_row({{{quiet, StateId(0), 31}}}, 0);
    merged.add_row({{{quiet, StateId(0), 990}, {lab.alphabet.outputs.find("lost"), StateId(0), 10}}}, 0);
    return unexplained_edges(merged, lab.learner.runs()).size();
  };
  // After the first loss, thirty tries expect 0.3 more.
  EXPECT_EQ(unexplained(3), 0);
  EXPECT_EQ(unexplained(10), 1);
}

TEST(Learner, FindsItInOneLongRun) {
  Lab lab;
  lab.sample(counter, 1, 3000);
  EXPECT_EQ(lab.learner.hypothesis().state_count, 4);
}

TEST(Learner, TakesBackAMergeWhenMoreRunsContradictIt) {
  Lab lab;
  lab.add(40, "s,a,x,a,y").add(1, "s,b,x,a,y");
  EXPECT_EQ(lab.state_after("s,a,x"), lab.state_after("s,b,x"));
  lab.add(40, "s,b,x,a,z");
  EXPECT_NE(lab.state_after("s,a,x"), lab.state_after("s,b,x"));
}

TEST(Learner, OneRefusalTellsTwoStatesApart) {
  Lab lab;
  lab.add(3, "s,a,x,a,y").add(1, "s,b,x,a,!disabled");
  EXPECT_NE(lab.state_after("s,a,x"), lab.state_after("s,b,x"));
}

/// Shows the side of a coin, which is biased towards the side that the last `b` showed.
std::string latch(int& state, int input, Random& random) {
  const bool is_heads = random.chance(input == 1 ? 0.5 : state == 0 ? 0.2 : 0.8);
  if (input == 1) state = is_heads ? 1 : 0;
  return is_heads ? "heads" : "tails";
}

TEST(Cloning, FindsAHiddenLatch) {
  Lab lab;
  lab.sample(latch, 100, 60);
  evidence::Folding merged(2);
  merged.extend(lab.learner.runs().tape(), lab.learner.runs().step_count());
  for (auto edge = merged.next_open(); edge.exists(); edge = merged.next_open())
    merged.attach(edge, merged.state_count() == 1 ? StateId() : StateId(1));
  // Knowing the bias saves log 2 - H(0.2) on each `a`.
  const double saving = 3000 * (std::log(2) + 0.2 * std::log(0.2) + 0.8 * std::log(0.8));
  evidence::Search cloned(merged, fit_clones(merged, lab.random, {}));
  EXPECT_NEAR(cloned.log_posterior() - merged.log_posterior(), saving, 0.2 * saving);
}

// Whatever the search tried and undid on the way.
TEST(Learner, CountsAreThoseOfTheRuns) {
  Lab lab;
  for (const std::size_t length : {3, 200, 10, 1, 90, 12}) {
    lab.sample(tangle, 1 + 300 / length, length);
    Hypothesis left = lab.learner.hypothesis();
    const auto take = [](const Hypothesis::Edge* edge) {
      --const_cast<Hypothesis::Edge*>(edge)->count;
      return edge->to;
    };
    for (std::size_t index = 0; index < lab.learner.runs().run_count(); ++index) {
      const RunView run = lab.learner.runs()[index];
      StateId state = take(left.find_start(run.initial));
      for (const Step step : run.steps) {
        Hypothesis::Row& row = left.rows[left.row_index(state, step.input)];
        --(step.output == disabled_output ? row.refusals : row.total);
        if (step.output == disabled_output) continue;
        ASSERT_NE(left.find_edge(state, step), nullptr);
        state = take(left.find_edge(state, step));
      }
    }
    for (const Hypothesis::Edge& edge : left.edges) EXPECT_EQ(edge.count, 0);
    for (const Hypothesis::Row& row : left.rows) EXPECT_TRUE(row.is_untried());
  }
}

// Forty resets lead to one state. After an even one heads are likelier, after an odd one tails.
TEST(SplitCandidates, PartEntrancesThatShowLittleOnTheirOwn) {
  Lab lab;
  for (int run = 0; run < 800; ++run) {
    const bool is_heads = lab.random.chance(run % 2 == 0 ? 0.85 : 0.15);
    lab.add(1, "s" + std::to_string(run % 40) + ",i" + std::to_string(lab.random.below(8)) +
                   (is_heads ? ",heads" : ",tails"));
  }
  evidence::Folding folding(lab.alphabet.inputs.size());
  folding.extend(lab.learner.runs().tape(), lab.learner.runs().step_count());
  std::vector<evidence::EdgeId> resets;
  for (auto edge = folding.next_open(); edge.exists(); edge = folding.next_open()) {
    folding.attach(edge, resets.empty() ? StateId() : StateId(1));
    if (folding[edge].from == evidence::Folding::origin) resets.push_back(edge);
  }
  const evidence::SplitCandidate candidate = find_split(folding, resets);
  EXPECT_GT(candidate.gain, 100);
  ASSERT_EQ(candidate.edges.size(), 20);
  const auto parity = [&](evidence::EdgeId edge) {
    return lab.alphabet.outputs[folding[edge].step.output].back() % 2;
  };
  for (const auto edge : candidate.edges) EXPECT_EQ(parity(edge), parity(candidate.edges[0]));
}

// The chance of a sequence under the prior is the product of each sample's chance given those before it.
TEST(RowPrior, MatchesTheChineseRestaurantProcess) {
  const evidence::RowPrior prior(0.25);
  const double concentration = 0.7;
  const double same = 1 / (1 + concentration);
  EXPECT_NEAR(std::exp(prior.shape(2, 1) + prior.repeats(2)), 0.25 + 0.75 * same, 1e-8);
  EXPECT_NEAR(std::exp(prior.shape(3, 2) + prior.repeats(2) + prior.repeats(1)),
              0.75 * same * concentration / (2 + concentration), 1e-8);
  for (std::uint32_t count = 5000; count > 0; --count)
    EXPECT_NEAR(prior.repeats(count), std::lgamma(count), 1e-6);
  EXPECT_EQ(prior.repeats(0), 0);
}

TEST(LabelledModel, UntriedInputsAreUnknownAndRefusedOnesAbsent) {
  Lab lab;
  lab.add(30, "s,a,x,a,!disabled,b,x");
  const Model model = labelled_model(lab.learner.hypothesis(), lab.alphabet).model;
  const Indices<ChoiceId> first = model.mdp.choices(model.starts[0].state);
  ASSERT_EQ(first.size(), 2);
  EXPECT_EQ(model.mdp.target[model.mdp.transitions(first[1])[0]], model.unknown);
  EXPECT_EQ(model.mdp.choices(model.mdp.target[model.mdp.transitions(first[0])[0]]).size(), 1);
  EXPECT_EQ(lab.estimate(R"(Pmax=? [ F "y" ])").value, 0);
  EXPECT_EQ(lab.estimate(R"(Pmax=? [ F "y" ])").upper, 1);
}

// The value is 1 - (1 - p)^3, and its variance from one sample is (3 (1 - p)^2)^2 p (1 - p).
TEST(Influence, IsTheDeltaMethod) {
  Lab lab;
  lab.add(25, "miss,a,miss,a,miss,a,miss,a,hit");
  const Hypothesis hypothesis{1,
                              1,
                              {{OutputId(1), StateId(0), 25}},
                              {{0, 2, 100}},
                              {{OutputId(1), StateId(0), 75}, {OutputId(2), StateId(0), 25}}};
  const Objective objective =
      objective_on(hypothesis, lab.alphabet, Query(parse_property(R"(Pmax=? [ F<=3 "hit" ])")));
  const Influence found = influence(hypothesis, objective, solve(objective));
  EXPECT_NEAR(found.value, 1 - std::pow(0.75, 3), 1e-9);
  EXPECT_NEAR(found.variance[0], std::pow(3 * 0.75 * 0.75, 2) * 0.25 * 0.75, 1e-9);
  EXPECT_NEAR(found.steps, 2 + 0.75 + 0.75 * 0.75, 1e-9);
}

/// One state, whose inputs crash at these rates, with 200 samples each.
void add_crashes(Lab& lab, const std::vector<double>& rates) {
  for (int sample = 0; sample < 200; ++sample) {
    std::string line = "ok";
    for (std::size_t input = 0; input < rates.size(); ++input) {
      line += ",i" + std::to_string(input) + (lab.random.chance(rates[input]) ? ",crash" : ",ok");
    }
    lab.add(1, line);
  }
}

// The best of 20 frequencies is expected 1.87 standard deviations too high, at 0.14.
TEST(Estimation, DoesNotTakeTheLuckiestOfEqualRows) {
  Lab lab;
  add_crashes(lab, std::vector(20, 0.1));
  const ValueEstimate estimate = lab.estimate(R"(Pmax=? [ X "crash" ])");
  EXPECT_NEAR(estimate.value, 0.1, 0.015);
  EXPECT_LT(estimate.lower, 0.1);
  EXPECT_GT(estimate.upper, 0.1);
}

TEST(Estimation, StillSeesTheOneRowThatDiffers) {
  Lab lab;
  std::vector rates(20, 0.1);
  rates[7] = 0.4;
  add_crashes(lab, rates);
  EXPECT_NEAR(lab.estimate(R"(Pmax=? [ X "crash" ])").value, 0.4, 0.08);
}

TEST(Estimation, WhatWasNeverSeenMayStillHappen) {
  Lab lab;
  lab.add(100, "ok,a,ok");
  const ValueEstimate estimate = lab.estimate(R"(Pmax=? [ X "crash" ])");
  EXPECT_EQ(estimate.value, 0);
  EXPECT_NEAR(estimate.upper, 0.03, 0.01);  // The rule of three.
}

// Every run ends at its second step, so none lasts for two.
TEST(Estimation, ADoubtfulEdgeBuysNoTime) {
  Lab lab;
  lab.add(500, "new,a,old,a,end,a,end");
  Hypothesis hypothesis = lab.learner.hypothesis();
  hypothesis.edges[0].doubt = 0.8;
  const Query query(parse_property(R"(Pmax=? [ G<=2 !"end" ])"));
  const RowDraws rows = draw_pooled_rows(hypothesis, 20, lab.random);
  EXPECT_EQ(estimate_value(hypothesis, labelled_model(hypothesis, lab.alphabet), rows, query, 0.95).value, 0);
}

TEST(Estimation, AThinTrapMayHaveAWayOut) {
  Lab lab;
  const auto least_steps = [&] {
    const Hypothesis& hypothesis = lab.learner.hypothesis();
    const Query query(parse_property(R"(Rmin=? [ F "done" ])"), RewardRules(std::vector<std::string>{"1"}));
    return estimate_value(hypothesis, labelled_model(hypothesis, lab.alphabet),
                          draw_pooled_rows(hypothesis, 20, lab.random), query, 0.95)
        .lower;
  };
  lab.add(300, "idle,a,done,a,done").add(4, "idle,a,wait,a,wait,a,wait,a,wait");
  EXPECT_LT(least_steps(), 2);
  lab.add(100, "idle,a,wait,a,wait,a,wait,a,wait");
  EXPECT_EQ(least_steps(), HUGE_VAL);
}

// An outcome of chance 3 / 1001 may have gone unseen, and a strategy could try for it ten times.
TEST(Estimation, WhatWasNeverSeenMayBeTriedForAtEachStep) {
  Lab lab;
  lab.add(200, "ok,a,ok,a,ok,a,ok,a,ok,a,ok");
  EXPECT_NEAR(lab.estimate(R"(Pmax=? [ F<=10 "crash" ])").upper, 1 - std::pow(1 - 3.0 / 1001, 10), 0.002);
  EXPECT_GT(lab.estimate(R"(Pmax=? [ F<=10 "ok" ])").lower, 0.98);
}

// Input k works with 0.7, and otherwise slips in one of 1 + k % 3 ways. Alone, a row's 60 samples would leave
// a deviation of 0.06.
TEST(Pooling, SharesTheChanceToSlipAmongRowsOfAnySize) {
  Lab lab;
  Hypothesis hypothesis{.input_count = 30, .state_count = 1, .starts = {{OutputId(1), StateId(0), 1}}};
  for (std::uint32_t input = 0; input < hypothesis.input_count; ++input) {
    const auto first = static_cast<std::uint32_t>(hypothesis.edges.size());
    const std::uint32_t ways = 1 + input % 3;
    for (std::uint32_t outcome = 0; outcome <= ways; ++outcome)
      hypothesis.edges.push_back({OutputId(1 + outcome), StateId(0)});
    for (int sample = 0; sample < 60; ++sample)
      ++hypothesis.edges[first + (lab.random.chance(0.7) ? 0 : 1 + lab.random.below(ways))].count;
    hypothesis.rows.push_back({first, first + ways + 1, 60});
  }
  const RowDraws rows = draw_pooled_rows(hypothesis, 100, lab.random);
  double squares = 0;
  for (const Hypothesis::Row& row : hypothesis.rows) squares += std::pow(rows.mean[row.first_edge] - 0.7, 2);
  EXPECT_LT(std::sqrt(squares / 30), 0.025);
}

TEST(Pooling, LeavesCertainRowsCertain) {
  Lab lab;
  lab.add(500, "ok,a,ok");
  const RowDraws rows = draw_pooled_rows(lab.learner.hypothesis(), 20, lab.random);
  EXPECT_EQ(rows.mean[0], 1);
  EXPECT_EQ(rows.mean_unseen[0], 0);
}

TEST(Pooling, TakesARowWithHundredsOfOutcomes) {
  Lab lab;
  Hypothesis hypothesis{1, 1, {{OutputId(1), StateId(0), 1}}, {{0, 400, 4000}}};
  for (std::uint32_t outcome = 1; outcome <= 400; ++outcome)
    hypothesis.edges.push_back({OutputId(outcome), StateId(0), 10});
  for (const double chance : draw_pooled_rows(hypothesis, 20, lab.random).mean)
    EXPECT_NEAR(chance, 1 / 400.0, 5e-4);
}

// A chain of eight states, where the other input falls into a sink: random inputs reach its end once in 128
// runs.
TEST(Tour, GoesStraightToTheWantedRowAndLeavesTheSink) {
  const std::size_t sink = 8;
  Hypothesis chain{2, sink + 1, {{OutputId(1), StateId(0), 100}}};
  for (std::uint32_t row = 0; row < 2 * (sink + 1); ++row) {
    chain.rows.push_back({row, row + 1, 100});
    chain.edges.push_back(
        {OutputId(1), StateId(row % 2 == 0 ? std::min<std::size_t>(row / 2 + 1, sink) : sink), 100});
  }
  Wants wants{std::vector(chain.rows.size(), 0.0), std::vector(chain.rows.size(), 1.0)};
  wants.weight[chain.row_index(StateId(sink - 1), InputId(1))] = 1;
  const Tour tour = plan_tour(chain, wants, 1000, {});
  for (std::size_t state = 0; state + 1 < sink; ++state) EXPECT_GT(tour.share[2 * state], 0.95);
  EXPECT_GT(tour.stop[sink], 0.9);
  EXPECT_NEAR(tour.run_steps, sink + 1, 1);
}

}  // namespace
}  // namespace assay
