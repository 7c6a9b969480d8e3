#include "assay/learn/design/tree_gain.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "assay/learn/design/gains.hpp"
#include "support/runs.hpp"

namespace assay {
namespace {

double entropy(const std::vector<double>& counts) {
  const double total = std::reduce(counts.begin(), counts.end());
  double sum = 0;
  for (const double count : counts) sum -= count / total * std::log(count / total);
  return sum;
}

/// The paper's definition of the gain, unrolled to a fixed depth with no closed form.
class Definition {
 public:
  using History = std::vector<Step>;

  Definition(const Alphabet& alphabet, double discount) : alphabet_(alphabet), discount_(discount) {}

  void add(const Run& run) {
    History history;
    for (const Step step : run.steps) {
      ++counts_[history][step];
      if (step.output != disabled_output) history.push_back(step);
      counts_[history];
    }
    values_.clear();
  }

  double gain(const History& history, InputId input, int depth) {
    std::vector<double> counts(alphabet_.outputs.size(), 1);
    if (counts_.contains(history)) {
      for (const auto& [step, count] : counts_[history])
        counts[step.output] += step.input == input ? count : 0;
    }
    double sum = 0;
    for (const OutputId output : alphabet_.outputs.ids()) {
      std::vector<double> after = counts;
      ++after[output];
      History next = history;
      if (output != disabled_output) next.push_back({input, output});
      sum += counts[output] * (entropy(counts) - entropy(after) + discount_ * value(next, depth - 1));
    }
    return sum / std::reduce(counts.begin(), counts.end());
  }

 private:
  double value(History history, int depth) {
    // All histories that were never seen are alike.
    if (!counts_.contains(history)) history = {Step{}};
    if (depth == 0 || (!history.empty() && history.back().output == alphabet_.outputs.find("end"))) return 0;
    const auto [entry, is_new] = values_.try_emplace({history, depth}, 0);
    if (!is_new) return entry->second;
    for (const InputId input : alphabet_.inputs.ids()) {
      entry->second = std::max(entry->second, gain(history, input, depth));
    }
    return entry->second;
  }

  const Alphabet& alphabet_;
  double discount_;
  std::map<History, std::map<Step, double>> counts_;
  std::map<std::pair<History, int>, double> values_;
};

TEST(TreeGain, AgreesWithTheDefinitionAfterEveryRun) {
  constexpr double discount = 0.4;
  Alphabet alphabet;
  alphabet.inputs.intern("a");
  alphabet.inputs.intern("b");
  alphabet.outputs.intern("end");
  TreeGains gains(alphabet, discount, Absorbing({"end"}));
  Definition definition(alphabet, discount);
  for (const char* line : {"s,a,x", "s,b,!disabled,a,x,a,s", "s,a,x,b,x,b,x", "s,a,end", "s,a,x,a,s,a,end",
                           "s,b,!disabled", "s,a,y,b,end", "s,a,x,b,x,a,!disabled", "s,a,x,a,y"}) {
    const assay::Run run = run_of(line, alphabet);
    gains.add({run.initial, run.steps});
    definition.add(run);
    const NodeId start = gains.tree()[PrefixTree::root].first_child;
    for (const InputId input : alphabet.inputs.ids()) {
      EXPECT_NEAR(gains.gains(start)[input], definition.gain({}, input, 20), 1e-8) << line;
    }
  }
}

class TreeGainDesign : public testing::Test {
 protected:
  void add(std::size_t times, std::string_view line) {
    while (times-- > 0) learner_.add(run_of(line, alphabet_));
  }

  std::vector<Experiment> plan(std::size_t runs) { return design_->plan(learner_, {0, runs}, random_); }

  /// The inputs that the next run may take after the run of `line`.
  std::string inputs_after(std::string_view line) {
    const auto strategy = plan(50).front().strategy;
    const assay::Run run = run_of(line, alphabet_);
    MemoryId memory = strategy->after_reset(run.initial);
    for (const Step step : run.steps) memory = strategy->after(memory, step);
    if (!memory.exists()) return "any";
    std::string names;
    for (const InputId input : strategy->inputs_at(memory, 0)) names += alphabet_.inputs[input];
    return names;
  }

  Alphabet alphabet_;
  Learner learner_{alphabet_};
  std::unique_ptr<Design> design_ = tree_gain_design(Absorbing({"end"}));
  Random random_{1};
};

TEST_F(TreeGainDesign, TakesWhatIsLeastKnownAndStopsWhenAbsorbed) {
  add(9, "s,a,x,a,end");
  add(2, "s,b,x,b,end");
  add(9, "s,c,x");
  EXPECT_EQ(inputs_after("s"), "b");
  EXPECT_EQ(inputs_after("s,b,x"), "ac");
  EXPECT_EQ(inputs_after("s,b,x,a,s"), "any");
  EXPECT_EQ(inputs_after("s,b,x,a,s,a,end"), "");
  EXPECT_EQ(inputs_after("s,b,x,b,end"), "");
}

TEST_F(TreeGainDesign, LooksPastTheNextStep) {
  add(20, "s,a,end");
  add(30, "s,b,x");
  EXPECT_EQ(inputs_after("s"), "b");
}

// 4,000 steps went on and 1,000 runs chose to end, so lengths are geometric with a mean of 5.
TEST_F(TreeGainDesign, RunsAreAsLongAsTheRecordedOnesWouldHaveBeen) {
  add(1000, "s,a,s,a,s,a,s");
  add(1000, "s,a,s,a,s,a,end");
  double steps = 0;
  double shortest = 0;
  for (const Experiment& experiment : plan(10'000)) {
    steps += experiment.max_steps;
    shortest += experiment.max_steps == 1 ? 1 : 0;
  }
  EXPECT_NEAR(steps / 10'000, 5, 0.15);
  EXPECT_NEAR(shortest / 10'000, 0.2, 0.015);
}

}  // namespace
}  // namespace assay
