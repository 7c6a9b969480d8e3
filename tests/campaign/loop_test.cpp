#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <map>
#include <set>
#include <thread>

#include "assay/base/files.hpp"
#include "assay/base/text.hpp"
#include "assay/commands/session.hpp"
#include "assay/system/job_queue.hpp"
#include "assay/system/runner.hpp"

namespace assay {
namespace {

struct Broken : std::exception {};

/// What the instances of a fake system share.
struct Bench {
  std::atomic<std::size_t> served = 0;
  std::size_t breaks_at = SIZE_MAX;
  bool stamps_outputs = false;
};

/// Each step ends the run with probability 1/4: from then on it refuses everything.
class Fake final : public System {
 public:
  explicit Fake(Bench& bench) : bench_(bench) {}

  std::vector<std::string> inputs() override { return {"x", "y"}; }
  void seed(std::uint64_t seed) override { random_ = Random(seed); }
  std::string_view reset() override { return serve("start"); }

  std::string_view step(std::string_view /*input*/) override {
    std::this_thread::yield();
    if (output_ == "end" || output_ == disabled_reply) return serve(disabled_reply);
    return serve(random_.chance(0.25) ? "end" : "a, \"b\"");
  }

 private:
  std::string_view serve(std::string_view output) {
    const std::size_t count = ++bench_.served;
    if (count == bench_.breaks_at) throw Broken();
    output_ = output;
    if (bench_.stamps_outputs) output_ += "&at=" + std::to_string(count);
    return output_;
  }

  Bench& bench_;
  Random random_{0};
  std::string output_;
};

/// Many instances on a clock that ticks once for each request. It delivers every run twice.
class Rig final : public Runner {
 public:
  Rig(Bench& bench, std::size_t instances) : system_(bench), instances_(instances) {}

  std::vector<std::string> inputs() override { return system_.inputs(); }
  std::size_t instances() const override { return instances_; }
  void start(JobQueue& queue) override { queue_ = &queue; }
  void finish() override {}

  bool lend_thread() override {
    for (std::optional<Job> job; under_way_.size() < instances_ && (job = queue_->try_take());) {
      const Transcript transcript = play(job->experiment, system_);
      under_way_.emplace(now + transcript.cost(), std::pair(*job, transcript));
    }
    const auto first = under_way_.extract(under_way_.begin());
    now = first.key();
    for (int copy = 0; copy < 2; ++copy) queue_->deliver(first.mapped().first, first.mapped().second);
    return true;
  }

  std::size_t now = 0;

 private:
  Fake system_;
  std::size_t instances_;
  JobQueue* queue_ = nullptr;
  std::multimap<std::size_t, std::pair<Job, Transcript>> under_way_;  ///< By the time of their end.
};

/// All that an inquiry was told.
struct Diary {
  std::vector<std::string> runs;
  std::vector<double> stakes;  ///< Negative where they were forfeited.
  std::vector<std::size_t> runs_at_planning;
  std::vector<std::uint64_t> draws;

  bool operator==(const Diary&) const = default;
};

/// Plans batches of at least ten random runs, and stakes 1, 2, 3 and so on, until it has seen `enough` runs.
class Bettor final : public Inquiry {
 public:
  static constexpr std::size_t batch_size = 10;
  static constexpr std::string_view test = "P<=0.5\n 100%0A";

  Bettor(const Alphabet& alphabet, Diary& diary, std::size_t enough)
      : alphabet_(alphabet), diary_(diary), enough_(enough) {}

  void observe(const Run& run, std::span<const Stake> stakes) override {
    std::string& text = diary_.runs.emplace_back(alphabet_.outputs[run.initial]);
    for (const Step step : run.steps) text += alphabet_.inputs[step.input] + alphabet_.outputs[step.output];
    if (run.died) text += " died";
    note(stakes, 1);
  }

  void forfeit(std::span<const Stake> stakes) override { note(stakes, -1); }

  std::vector<Experiment> plan(const Allowance& allowance, Random& random) override {
    diary_.runs_at_planning.push_back(diary_.runs.size());
    diary_.draws.push_back(random());
    if (diary_.runs.size() >= enough_) return {};
    std::vector<Experiment> batch(std::max(batch_size, allowance.least_runs),
                                  {std::make_shared<const Strategy>(alphabet_), 0, 200});
    for (Experiment& experiment : batch) experiment.stakes = {{std::string(test), ++last_stake_}};
    return batch;
  }

  Progress progress() const override { return {}; }
  Findings conclude() override { return {}; }

 private:
  void note(std::span<const Stake> stakes, double sign) {
    for (const Stake& stake : stakes) {
      EXPECT_EQ(stake.test, test);
      diary_.stakes.push_back(sign * stake.amount);
      last_stake_ = std::max(last_stake_, stake.amount);
    }
  }

  const Alphabet& alphabet_;
  Diary& diary_;
  std::size_t enough_;
  double last_stake_ = 0;
};

class Loop : public testing::Test {
 protected:
  Loop() {
    std::filesystem::create_directory(folder);
    options.budget = 1000;
    options.log = folder / "runs.csv";
    options.callbacks.warn = [this](const std::string& message) { warnings += message; };
  }
  ~Loop() override { std::filesystem::remove_all(folder); }

  /// Without instances, the system runs on this thread.
  Findings conduct(std::size_t instances, std::size_t enough = SIZE_MAX) {
    std::vector<std::unique_ptr<System>> systems(instances);
    for (auto& system : systems) system = std::make_unique<Fake>(bench);
    return conduct(
        instances == 0 ? direct_runner(std::make_unique<Fake>(bench)) : threaded_runner(std::move(systems)),
        enough);
  }

  Findings conduct(std::shared_ptr<Runner> runner, std::size_t enough) {
    diary = {};
    bench.served = 0;
    options.system.runner = std::move(runner);
    Diary retest_diary;
    bool is_first = true;
    return run_session(options, {expectations, [&](const Alphabet& alphabet, const Terms& /*terms*/) {
                                   return std::make_unique<Bettor>(
                                       alphabet, std::exchange(is_first, false) ? diary : retest_diary,
                                       enough);
                                 }});
  }

  std::string log_text() const { return read_text(options.log)->text; }
  std::size_t forfeits() const {
    return std::ranges::count_if(diary.stakes, [](double stake) { return stake < 0; });
  }

  std::filesystem::path folder = testing::TempDir() + "assay-loop-" + std::to_string(::getpid());
  CampaignOptions options;
  Expectations expectations;
  Bench bench;
  Diary diary;
  std::string warnings;
};

TEST_F(Loop, SpendsTheBudgetExactlyAndAlikeWhateverTheTiming) {
  options.log.clear();
  for (const std::size_t budget : {1, 2, 201, 997}) {
    options.budget = budget;
    for (const auto& [first, second] : {std::pair(0, 1), std::pair(7, 7)}) {
      conduct(first);
      const Diary earlier = diary;
      EXPECT_EQ(conduct(second).steps, budget);
      EXPECT_EQ(bench.served, budget);
      EXPECT_EQ(diary, earlier);
    }
  }
}

TEST_F(Loop, KeepsManyInstancesBusyToTheEnd) {
  options.budget = 8000;
  const auto rig = std::make_shared<Rig>(bench, 16);
  EXPECT_EQ(conduct(rig, SIZE_MAX).steps, options.budget);
  EXPECT_EQ(diary.runs.size(), std::ranges::count(log_text(), '\n'));
  EXPECT_LT(rig->now, options.budget / 12);
}

TEST_F(Loop, PlansOneBatchAheadAndDrainsItAtTheEnd) {
  options.budget = 100'000;
  const Findings findings = conduct(3, 20);
  EXPECT_EQ(diary.runs_at_planning, (std::vector<std::size_t>{0, 0, 10, 20, 30}));
  EXPECT_EQ(findings.runs, 30);
  EXPECT_EQ(findings.steps, bench.served);
}

TEST_F(Loop, KeepsToTheRunLength) {
  options.run_length = 1;
  EXPECT_EQ(conduct(1).runs, 500);
}

TEST_F(Loop, RebuildsACampaignInTheOrderOfPlanning) {
  conduct(7);
  const Diary first = diary;
  const Findings findings = conduct(1);
  EXPECT_EQ(bench.served, 0);
  EXPECT_EQ(diary.runs, first.runs);
  EXPECT_EQ(diary.stakes, first.stakes);
  EXPECT_TRUE(findings.notes.at(0).contains("Nothing new"));
  EXPECT_EQ(warnings, "");
}

TEST_F(Loop, PassesAnExceptionOnAndKeepsTheRunThatDied) {
  bench.breaks_at = 500;
  EXPECT_THROW(conduct(1), Broken);
  const std::string kept = log_text();
  const std::set<std::uint64_t> used(diary.draws.begin(), diary.draws.end());

  bench.breaks_at = SIZE_MAX;
  for (const std::size_t budget : {1000, 1500}) {
    options.budget = budget;
    EXPECT_EQ(conduct(1).steps, budget);
    EXPECT_EQ(forfeits(), 0);
    EXPECT_TRUE(diary.runs.at(std::ranges::count(kept, '\n') - 1).ends_with(" died"));
    for (const std::uint64_t draw : diary.draws) EXPECT_FALSE(used.contains(draw));
  }
  EXPECT_TRUE(log_text().starts_with(kept));
}

TEST_F(Loop, RetriesAfterADeathAndCountsIt) {
  bench.breaks_at = 500;
  options.system.retries = 1;
  const Findings findings = conduct(1);
  EXPECT_EQ(findings.died, 1);
  EXPECT_EQ(findings.steps, options.budget);
  EXPECT_EQ(bench.served, options.budget);
}

TEST_F(Loop, SalvagesTheResultOfASystemThatFails) {
  bench.breaks_at = 500;
  Findings salvaged;
  options.callbacks.salvage = [&](const Findings& findings) { salvaged = findings; };
  EXPECT_THROW(conduct(1), Broken);
  EXPECT_EQ(salvaged.steps, 500);
  EXPECT_EQ(salvaged.died, 1);
}

TEST_F(Loop, DoesNotLogASystemThatNeverStarted) {
  bench.breaks_at = 1;
  EXPECT_THROW(conduct(1), Broken);
  EXPECT_EQ(log_text(), "");
}

TEST_F(Loop, SpendsTheBudgetInCosts) {
  for (const std::size_t instances : {0, 5}) {
    for (const auto& [reset, refused] : {std::pair(20.0, 0.0), std::pair(0.0, 2.5), std::pair(0.0, 0.0)}) {
      std::filesystem::remove(options.log);
      options.cost = "reset=" + std::to_string(reset) + ", Refused=" + std::to_string(refused);
      const Findings findings = conduct(instances);
      const std::string text = log_text();
      const auto resets = static_cast<double>(std::ranges::count(text, '\n'));
      const auto refusals = static_cast<double>(std::ranges::count(text, '!'));
      const double cost = static_cast<double>(bench.served) + resets * (reset - 1) + refusals * (refused - 1);
      EXPECT_LE(findings.cost, 1000);
      EXPECT_GT(findings.cost, 1000 - std::max(reset, 1.0) - 0.001);
      // Only a run with no step at all is charged more than its requests.
      EXPECT_NEAR(*findings.cost, cost + (reset == 0 ? 2 : 0), reset == 0 ? 2 : 0);
    }
  }
}

TEST_F(Loop, StopsWhenTimeIsUp) {
  options.budget = SIZE_MAX / 4;
  options.time = "50ms";
  const Findings findings = conduct(2);
  EXPECT_EQ(findings.steps, bench.served);
  EXPECT_TRUE(findings.notes.at(0).contains("--time"));
}

TEST_F(Loop, ReadsALogAsAnEditorSavesIt) {
  conduct(3);
  const Diary first = diary;
  const std::string text = log_text();
  const std::string stakes = read_text(options.log + ".stakes")->text;
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"), text.substr(0, text.size() - 1)}) {
    write_whole(options.log, saved);
    write_whole(options.log + ".stakes", replaced(stakes, "\n", "\r\n"));
    for (const std::size_t budget : {1000, 1200, 1200}) {
      options.budget = budget;
      conduct(1);
      EXPECT_TRUE(std::ranges::equal(std::span(diary.stakes).first(first.stakes.size()), first.stakes));
    }
  }
  EXPECT_EQ(warnings, "");
}

TEST_F(Loop, LeavesAFileThatIsNoLogAsItIs) {
  for (const char* text :
       {"start,x,end\nstart,y,en", "one\ntwo\n", "start;x;end\n", "run,input,output\n1,,start\n"}) {
    write_whole(options.log, text);
    EXPECT_THROW(conduct(1), InputError) << text;
    EXPECT_EQ(log_text(), text);
    EXPECT_FALSE(std::filesystem::exists(options.log + ".stakes"));
  }
}

TEST_F(Loop, RefusesADeclaredLabelThatOnlyNearlyShows) {
  expectations.labels = options.labels = {"END"};
  EXPECT_THROW(conduct(0), InputError);
  options.labels = {"END", "end"};
  EXPECT_NO_THROW(conduct(0));
  expectations.labels = options.labels = {"b"};
  EXPECT_THROW(conduct(0), InputError);
}

TEST_F(Loop, ForfeitsARunThatWasCutOffInTheLog) {
  const std::size_t runs = *conduct(1).runs;
  std::filesystem::resize_file(options.log, log_text().size() - 2);
  for (int sitting = 0; sitting < 2; ++sitting) {
    EXPECT_EQ(conduct(1).steps, options.budget);
    EXPECT_EQ(forfeits(), 1);
    EXPECT_EQ(diary.stakes.at(runs - 1), -static_cast<double>(runs));
    EXPECT_EQ(diary.stakes.size(), diary.runs.size() + 1);
  }
}

TEST_F(Loop, OnlyTrainsOnALogThatWasEdited) {
  const std::size_t runs = *conduct(1).runs;
  std::string text = log_text();
  text[text.find(",x,") + 1] = 'y';
  write_whole(options.log, text);
  options.budget = 1500;
  for (int sitting = 0; sitting < 2; ++sitting) {
    conduct(1);
    EXPECT_EQ(diary.stakes.size(), diary.runs.size() - runs);
    EXPECT_EQ(std::exchange(warnings, "").contains("does not match"), sitting == 0);
  }
  EXPECT_TRUE(read_text(options.log + ".stakes.old")->text.contains("logged"));
}

TEST_F(Loop, LeavesStakesOfALaterVersionAlone) {
  write_whole(options.log + ".stakes", "assay stakes 2\n");
  EXPECT_THROW(conduct(1), InputError);
  EXPECT_EQ(read_text(options.log + ".stakes")->text, "assay stakes 2\n");
}

TEST_F(Loop, CountsRecordedRunsAsEvidenceButNotAsBudget) {
  std::vector<std::string> run = {"start", "x", "end"};
  int left = 5;
  options.records.next_run = [&] { return left-- > 0 ? std::optional(run) : std::nullopt; };
  EXPECT_EQ(conduct(1).steps, options.budget + 10);
  run[1] = "foreign";
  left = 1;
  EXPECT_THROW(conduct(1), InputError);
}

TEST_F(Loop, CountsEveryStepAfterAnInterrupt) {
  options.budget = SIZE_MAX / 4;
  options.callbacks.interrupted = [&] { return bench.served > 0; };
  const Findings findings = conduct(3);
  EXPECT_EQ(findings.steps, bench.served);
  EXPECT_EQ(findings.runs, std::ranges::count(log_text(), '\n'));
  EXPECT_TRUE(findings.notes.at(0).starts_with("Interrupted"));
}

TEST_F(Loop, WarnsEarlyOfALabelThatNeverShows) {
  expectations.labels = {"ent", "start"};
  std::size_t served_at_warning = 0;
  options.callbacks.warn = [&](const std::string& message) {
    EXPECT_TRUE(message.contains(R"("ent" (nearest: "end")")) << message;
    served_at_warning = bench.served;
  };
  EXPECT_THROW(conduct(0), InputError);
  EXPECT_GT(served_at_warning, 0);
  EXPECT_LT(served_at_warning, options.budget / 5);
  options.labels = {"ent"};
  EXPECT_EQ(conduct(0).steps, options.budget);
}

TEST_F(Loop, RefusesOutputsThatNeverRepeat) {
  options.budget = 100'000;
  bench.stamps_outputs = true;
  EXPECT_THROW(conduct(0), InputError);
  EXPECT_TRUE(warnings.contains("timestamp"));
  EXPECT_LT(bench.served, 2100);
}

}  // namespace
}  // namespace assay
