#include <gtest/gtest.h>

#include <cmath>

#include "assay/base/random.hpp"
#include "assay/campaign/luck.hpp"
#include "assay/learn/changes.hpp"

namespace assay {
namespace {

struct Link {
  Link() {
    for (const char* input : {"send", "wait"}) alphabet.inputs.intern(input);
  }

  /// A send is lost at some rate; a wait draws no random number.
  assay::Run run(Random& luck, Random& choices, double loss, double sending = 0.5) const {
    assay::Run made{idle};
    for (std::size_t left = 1 + choices.below(4); left > 0; --left) {
      const bool sends = choices.chance(sending);
      made.steps.push_back({InputId(sends ? 0 : 1), !sends ? idle : luck.chance(loss) ? lost : sent});
    }
    return made;
  }

  Alphabet alphabet;
  OutputId idle = alphabet.outputs.intern("idle");
  OutputId sent = alphabet.outputs.intern("sent");
  OutputId lost = alphabet.outputs.intern("lost");
};

bool seems_shared(std::size_t processes, bool shares_seed, std::uint64_t seed) {
  const Link link;
  LuckTest test(link.alphabet);
  Random choices(seed, 100);
  for (std::size_t process = 0; process < processes; ++process) {
    Random luck(seed, shares_seed ? 0 : process);
    for (std::size_t run = 0; run < 600 / processes; ++run) test.add(process, link.run(luck, choices, 0.2));
  }
  return test.evidence().is_shared;
}

TEST(Luck, ASharedSeedShowsThoughInputsDiffer) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    for (const std::size_t processes : {2, 8}) {
      EXPECT_TRUE(seems_shared(processes, true, seed)) << seed << ' ' << processes;
      EXPECT_FALSE(seems_shared(processes, false, seed)) << seed << ' ' << processes;
    }
  }
}

TEST(Changes, TheEvidenceHasAMeanOfAtMostOneUnderAnyCommonRate) {
  const auto binomial = [](std::size_t seen, std::size_t tries, double rate) {
    return std::exp(std::lgamma(tries + 1.0) - std::lgamma(seen + 1.0) - std::lgamma(tries - seen + 1.0)) *
           std::pow(rate, seen) * std::pow(1 - rate, tries - seen);
  };
  for (const double rate : {0.0, 0.03, 0.5, 0.9}) {
    double mean = 0;
    for (std::size_t before = 0; before <= 40; ++before) {
      for (std::size_t after = 0; after <= 7; ++after) {
        mean += binomial(before, 40, rate) * binomial(after, 7, rate) *
                std::exp(log_evidence_of_change({before, 40}, {after, 7}));
      }
    }
    EXPECT_LE(mean, 1);
  }
}

TEST(Changes, OtherInputsAreNoChangeButAnotherRateIs) {
  const Link link;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const auto runs = [&](double loss, double sending) {
      RunStore store;
      for (int run = 0; run < 400; ++run) store.add(link.run(random, random, loss, sending));
      return store;
    };
    const RunStore before = runs(0.05, 0.3);
    EXPECT_TRUE(changes_between(before, runs(0.05, 0.9), link.alphabet, 0.05).shown.empty());
    const std::vector<Change> changes = changes_between(before, runs(0.3, 0.9), link.alphabet, 0.05).shown;
    ASSERT_FALSE(changes.empty());
    EXPECT_EQ(changes.front().run, (std::vector<std::string>{"idle", "send", "lost"}));
    EXPECT_NEAR(changes.front().before.value(), 0.05, 0.05);
    EXPECT_NEAR(changes.front().after.value(), 0.3, 0.06);
  }
}

TEST(Changes, AStateThatTheBaselineMergedRaisesNoAlarm) {
  // The fourth wait in a row makes the next send lose. The baseline never waited that long.
  const Link link;
  const auto runs = [&](std::size_t most_waits) {
    RunStore store;
    for (std::size_t count = 0; count < 600; ++count) {
      const std::size_t waits = count % (most_waits + 1);
      assay::Run run{link.idle, std::vector<Step>(waits, {InputId(1), link.idle})};
      run.steps.push_back({InputId(0), waits >= 4 ? link.lost : link.sent});
      store.add(run);
    }
    store.add({link.idle, {{InputId(0), link.lost}}});
    return store;
  };
  EXPECT_TRUE(changes_between(runs(3), runs(7), link.alphabet, 0.05).shown.empty());
}

}  // namespace
}  // namespace assay
