#include "assay/workload/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "assay/base/error.hpp"
#include "assay/model/strategy_clock.hpp"

namespace assay {
namespace {

/// Where a formula sets no bound, runs end after this many steps unless the user says otherwise.
constexpr std::uint32_t default_run_length = 1000;
constexpr std::size_t runs_per_batch = 100;

class Replay : public Inquiry {
 public:
  Replay(const Alphabet& alphabet, Terms terms, std::shared_ptr<const Strategy> strategy,
         std::vector<Tally> tallies, std::size_t runs)
      : alphabet_(alphabet),
        terms_(std::move(terms)),
        strategy_(std::move(strategy)),
        tallies_(std::move(tallies)),
        wanted_runs_(runs) {}

  void observe(const Run& run, std::span<const Stake> /*stakes*/) override {
    const Ending ending = follow(run);
    for (Tally& tally : tallies_) tally.add(run, alphabet_, ending);
    ++runs_;
  }

  std::vector<Experiment> plan(const Allowance& allowance, Random& /*random*/) override {
    const std::size_t left = wanted_runs_ - std::min(wanted_runs_, runs_ + allowance.runs_pending);
    return std::vector(std::min(left, std::max(runs_per_batch, allowance.least_runs)),
                       Experiment{.strategy = strategy_, .max_steps = run_length()});
  }

  Progress progress() const override {
    const std::optional<Estimate> estimate = tallies_.front().result().estimate;
    return {.estimate = estimate && !std::isnan(estimate->value) ? estimate : std::nullopt};
  }

  Findings conclude() override {
    Findings findings;
    for (const Tally& tally : tallies_) findings.results.push_back(tally.result());
    if (runs_ < wanted_runs_) {
      findings.notes.push_back(fmt::format("It made only {} of the {} runs; [[--budget]] limits the steps.",
                                           fmt::group_digits(runs_), fmt::group_digits(wanted_runs_)));
    }
    if (cut_off_ > 0) {
      findings.notes.push_back(
          fmt::format("The limits of [[--run-length]] ({}) and [[--budget]] cut off {} of the runs.",
                      run_length(), fmt::group_digits(cut_off_)));
    }
    if (surprised_ > 0) {
      findings.notes.push_back(fmt::format(
          "In {} of the runs the strategy met an output that it did not expect, and had to guess.",
          fmt::group_digits(surprised_)));
    }
    return findings;
  }

 private:
  /// With bounds on all formulas: enough for them, even if every step takes a try of each input.
  std::uint32_t run_length() const {
    std::uint64_t longest = 1;
    for (const Tally& tally : tallies_) {
      const std::optional<std::uint64_t> steps = tally.query().steps_to_decide();
      longest = std::max(longest, steps ? *steps * alphabet_.inputs.size() : default_run_length);
    }
    return terms_.run_length.value_or(std::min<std::uint64_t>(longest, UINT32_MAX));
  }

  OutputId in_strategy(OutputId output) const {
    return strategy_->alphabet.outputs.find(alphabet_.outputs[output]);
  }

  /// Retraces the strategy's memory along the run, to see how it ended.
  Ending follow(const Run& run) {
    MemoryId memory = strategy_->after_reset(in_strategy(run.initial));
    bool is_surprised = !memory.exists();
    std::set<InputId> refused;
    StrategyClock clock;
    const std::size_t measures = alphabet_.measures.size();
    const std::optional<std::size_t> time = find_measure(alphabet_.measures, clock_measure(*strategy_));
    for (std::size_t position = 0; const auto [input, output] : run.steps) {
      ++position;
      if (refused.empty() && memory.exists() &&
          !std::ranges::contains(strategy_->inputs_at(memory, clock.now), input))
        throw InputError(
            "the log holds a run that this strategy did not make: give each strategy its own log");
      if (output == disabled_output) {
        refused.insert(input);
        continue;
      }
      const Step step{input, in_strategy(output)};
      const bool is_expected =
          memory.exists() &&
          (strategy_->otherwise.exists() ||
           std::ranges::binary_search(strategy_->memories[memory].edges, step, {}, &Strategy::Edge::step));
      is_surprised = is_surprised || !is_expected;
      memory = strategy_->after(memory, step);
      refused.clear();
      clock.advance(*strategy_, time ? run.measured[position * measures + *time] : 0);
    }
    if (is_surprised) ++surprised_;
    if (run.died) return Ending::cut_off;
    const Strategy::Rule* const rule = memory.exists() ? strategy_->rule_at(memory, clock.now) : nullptr;
    const std::size_t tries =
        rule != nullptr && !rule->weights.empty() ? rule->inputs.size() : alphabet_.inputs.size();
    if (refused.size() == tries) return Ending::halted;
    const bool is_finished = memory.exists() && strategy_->inputs_at(memory, clock.now).empty();
    if (!is_finished) ++cut_off_;
    // After a surprise, the model's word that nothing can change is not to be trusted.
    return is_finished && !is_surprised ? Ending::finished : Ending::cut_off;
  }

  const Alphabet& alphabet_;
  Terms terms_;
  std::shared_ptr<const Strategy> strategy_;
  std::vector<Tally> tallies_;
  std::size_t wanted_runs_;
  std::size_t runs_ = 0;
  std::size_t cut_off_ = 0;
  std::size_t surprised_ = 0;
};

}  // namespace

std::unique_ptr<Inquiry> replay_inquiry(const Alphabet& alphabet, const Terms& terms,
                                        std::shared_ptr<const Strategy> strategy, std::vector<Tally> tallies,
                                        std::size_t runs) {
  return std::make_unique<Replay>(alphabet, terms, std::move(strategy), std::move(tallies), runs);
}

}  // namespace assay
