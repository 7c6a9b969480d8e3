#include "assay/blackbox/verification.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/error.hpp"
#include "assay/blackbox/trial.hpp"
#include "assay/campaign/premises.hpp"
#include "assay/learn/labelled.hpp"

namespace assay {
namespace {

/// A verdict comes up to two batches late, so they stay a small part of the steps so far.
constexpr double batch_share = 0.04;
constexpr std::size_t least_batch_steps = 40;
/// With several instances, a batch has at least so many steps for each run that it must hold.
constexpr std::size_t steps_per_least_run = 8;
/// Planning keeps a value for each state and time.
constexpr std::uint32_t most_steps_to_decide = 10'000;

/// Repeats experiments until every instance of the system has one.
std::vector<Experiment> filled(const Allowance& allowance, std::vector<Experiment> batch) {
  for (std::size_t at = 0; at < batch.size() && batch.size() < allowance.least_runs; ++at)
    batch.push_back(batch[at]);
  return batch;
}

class Verification final : public Inquiry {
 public:
  Verification(const Alphabet& alphabet, Questions questions, Terms terms, std::unique_ptr<Merger> merger,
               std::unique_ptr<Design> explorer, bool aims)
      : questions_(std::move(questions)),
        terms_(std::move(terms)),
        learner_(alphabet, std::move(merger)),
        explorer_(std::move(explorer)),
        aims_(aims) {
    for (const auto& query : questions_.queries) {
      trials_.emplace_back(*query, questions_.labels, learner_, terms_);
    }
  }

  void observe(const Run& run, std::span<const Stake> stakes) override {
    learner_.add(run);
    for (Trial& trial : trials_) trial.observe(stakes);
  }

  void forfeit(std::span<const Stake> stakes) override {
    for (Trial& trial : trials_) trial.forfeit(stakes);
  }

  std::vector<Experiment> plan(const Allowance& allowance, Random& random) override {
    const RunStore& runs = learner_.runs();
    if (runs.step_count() > 2 * steps_at_premise_check_) check_premises();
    if (broken_premise_) return {};
    for (Trial& trial : trials_) trial.assess(random);
    const auto open = static_cast<std::size_t>(std::ranges::count_if(trials_, &Trial::is_open));
    if (open == 0) return {};

    const std::size_t steps = steps_for_batch(allowance);
    const BatchSize size{steps, allowance.least_runs, terms_.run_length};
    if (runs.run_count() == 0)
      return explorer_->plan(learner_, {steps, size.least_runs, exploring_length(size, 0)}, random);

    std::vector<Experiment> batch;
    for (const Trial& trial : trials_) {
      if (trial.is_open())
        batch.append_range(trial.plan(*explorer_, aims_,
                                      {steps / open + 1, size.least_runs / open, size.run_length}, random));
    }
    return filled(allowance, std::move(batch));
  }

  Progress progress() const override {
    const auto trial = std::ranges::find_if(trials_, &Trial::is_open);
    if (trial == trials_.end() || trial->standing() == nullptr) return {};
    return {trial->standing()->game().hypothesis.state_count, trial->estimate()};
  }

  Findings conclude() override {
    if (!broken_premise_) check_premises();
    Random random(terms_.seed);
    Findings findings{.confidence = terms_.confidence};
    for (Trial& trial : trials_) {
      Result& result = findings.results.emplace_back(trial.result(random));
      if (!broken_premise_) continue;
      result.verdict = Verdict::undecided;
      result.reason = *broken_premise_;
      result.basis.reset();
      result.p_holds.reset();
      result.further_steps.reset();
    }
    if (const Hypothesis* const hypothesis = finest_hypothesis()) {
      findings.model =
          std::make_shared<Model>(labelled_model(*hypothesis, learner_.alphabet(), questions_.labels).model);
    }
    return findings;
  }

 private:
  std::size_t steps_for_batch(const Allowance& allowance) {
    const std::size_t steps = learner_.runs().step_count();
    // While many rows are barely tried a verdict is far off, and batches may be as large as for learning.
    const std::size_t filling = std::min(batch_steps(steps), barely_tried_rows(learner_.hypothesis()));
    return std::max({least_batch_steps, steps_per_least_run * allowance.least_runs,
                     static_cast<std::size_t>(batch_share * steps), filling});
  }

  void check_premises() {
    steps_at_premise_check_ = learner_.runs().step_count();
    broken_premise_ = broken_premise(learner_.runs(), learner_.alphabet());
  }

  /// Each trial splits the states that matter to it.
  const Hypothesis* finest_hypothesis() const {
    const Hypothesis* finest = nullptr;
    for (const Trial& trial : trials_) {
      if (trial.standing() == nullptr) continue;
      const Hypothesis& own = trial.standing()->game().hypothesis;
      if (finest == nullptr || own.state_count > finest->state_count) finest = &own;
    }
    return finest;
  }

  Questions questions_;
  Terms terms_;
  Learner learner_;
  std::unique_ptr<Design> explorer_;
  bool aims_;
  std::vector<Trial> trials_;
  std::size_t steps_at_premise_check_ = 0;
  std::optional<std::string> broken_premise_;
};

}  // namespace

void require_verifiable(const Query& query) {
  if (!query.threshold()) {
    throw InputError(
        fmt::format("{} has no threshold to verify. Write one, as in P<=0.05 [ ... ], or estimate the value "
                    "with `assay learn`.",
                    query.text()));
  }
  if (query.steps_to_decide().value_or(0) > most_steps_to_decide) {
    throw InputError(fmt::format(
        "{} looks more than {} steps ahead, which is the limit for a black box. Leave the step bound out.",
        query.text(), most_steps_to_decide));
  }
  if (query.has_nested_operators()) {
    throw InputError(
        fmt::format("{} nests one operator in another, so no run of a black box can test it. Use `assay "
                    "learn`, then `assay check`.",
                    query.text()));
  }
}

std::unique_ptr<Inquiry> verifying_inquiry(const Alphabet& alphabet, Questions questions, Terms terms,
                                           std::unique_ptr<Merger> merger, std::unique_ptr<Design> explorer,
                                           bool aims) {
  return std::make_unique<Verification>(alphabet, std::move(questions), std::move(terms), std::move(merger),
                                        std::move(explorer), aims);
}

}  // namespace assay
