#include <functional>

#include "assay/blackbox/bets/replays.hpp"
#include "assay/blackbox/bets/shrinking.hpp"
#include "blackbox/recorded.hpp"

namespace assay::blackbox {
namespace {

std::vector<InputId> inputs_of(std::string_view letters) {
  std::vector<InputId> inputs;
  for (const char letter : letters) inputs.emplace_back(letter - 'a');
  return inputs;
}

/// The share of 400 campaigns in which the replays' e-value reaches `level`, if each run is bad with
/// `chance`.
double share_reaching(double level, double chance) {
  constexpr int campaigns = 400;
  const Query query = query_of(R"(P<=0.3 [ F<=3 "bad" ])");
  Alphabet alphabet;
  for (const char* const name : {"a", "b", "c"}) alphabet.inputs.intern(name);
  Random random(1);
  int reached = 0;
  for (int campaign = 0; campaign < campaigns; ++campaign) {
    Replays replays(query, GainScale(query, {}), "test", 3, 3);
    std::size_t runs = 0;
    const auto judged = [&] {
      const double gain = random.chance(chance) ? 1 : 0;
      Judgement judgement{{gain, gain}};
      while (judgement.inputs.size() < 3) judgement.inputs.emplace_back(random.below(3));
      return judgement;
    };
    for (int batch = 0; batch < 40 && replays.e_value() < level; ++batch) {
      replays.consider(runs++, judged(), 1'000'000);
      for (const Experiment& experiment : replays.plan(40, alphabet, {})) {
        if (replays.e_value() < level) replays.settle(experiment.stakes, runs++, judged());
      }
    }
    reached += replays.e_value() >= level ? 1 : 0;
  }
  return 1.0 * reached / campaigns;
}

TEST(ReplayBets, KeepVillesBoundOnTheThresholdThoughOnlyBadRunsAreReplayed) {
  EXPECT_LE(share_reaching(10, 0.3), 0.1);
}

TEST(ReplayBets, WinWellAboveIt) {
  EXPECT_GT(share_reaching(10, 0.8), 0.95);
}

/// What is left of `letters`, if a run is bad as soon as `is_bad` holds of its inputs so far.
std::string shrunk(const std::string& letters, const std::function<bool(const std::string&)>& is_bad) {
  Script script{.inputs = inputs_of(letters), .aim = 1, .threshold = 0.05};
  for (std::size_t run = 0; run < 3; ++run) script.add(run, {{1, 1}, script.inputs}, 1);
  Shrinking shrinking(script, "test", 1e5, 3);
  while (const Script* const candidate = shrinking.candidate()) {
    std::string sent;
    for (const InputId input : candidate->inputs) {
      if (!is_bad(sent)) sent += static_cast<char>('a' + input);
    }
    const double gain = is_bad(sent) ? 1 : 0;
    shrinking.add(0, {{gain, 1}, inputs_of(sent)}, gain);
  }
  std::string left;
  for (const InputId input : shrinking.best().shortest) left += static_cast<char>('a' + input);
  return left;
}

TEST(Shrink, LeavesJustTheSequenceThatTriggersIt) {
  EXPECT_EQ(shrunk("cabbacddabcbbdacabd", [](const std::string& sent) { return sent.ends_with("cabd"); }),
            "cabd");
}

TEST(Shrink, LeavesJustEnoughToFillACounter) {
  const auto overflows = [](const std::string& sent) {
    return sent.ends_with('c') && std::ranges::count(sent, 'a') >= 7;
  };
  EXPECT_EQ(shrunk("abacbadaabbadaabadac", overflows), "aaaaaaac");
}

}  // namespace
}  // namespace assay::blackbox
