#include "assay/learn/recorded.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/text.hpp"
#include "assay/learn/endings.hpp"
#include "assay/model/run_store.hpp"

namespace assay {
namespace {

constexpr std::size_t steps_in_block = 1U << 21U;

bool covers(const Estimate& estimate, double value) {
  return estimate.lower <= value && value <= estimate.upper;
}

std::string under_reading(const Result& result) {
  if (result.verdict == Verdict::undecided) return "undecided";
  if (result.verdict) return result.verdict == Verdict::holds ? "met" : "not met";
  return fmt::format("{:.3g} to {:.3g}", result.estimate->lower, result.estimate->upper);
}

void cover_both(Result& cut, const Result& complete, const std::string& telling_output) {
  const bool has_estimates = cut.estimate && complete.estimate;
  const bool values_differ = has_estimates && !(covers(*cut.estimate, complete.estimate->value) &&
                                                covers(*complete.estimate, cut.estimate->value));
  if (cut.verdict ? cut.verdict != complete.verdict : values_differ) {
    cut.reason = fmt::format(
        "Where a run ends depends on its state: many end at `{}`. If the system was done there, this is {}; "
        "if the recording stopped, {}. Say which, with [[--ends complete]] or [[--ends cut]].",
        abridged(telling_output), under_reading(complete), under_reading(cut));
    if (cut.verdict) cut.verdict = Verdict::undecided;
    cut.basis.reset();
    cut.p_holds.reset();
    cut.further_steps.reset();
  }
  if (!has_estimates) return;
  cut.estimate->lower = std::min(cut.estimate->lower, complete.estimate->lower);
  cut.estimate->upper = std::max(cut.estimate->upper, complete.estimate->upper);
  if (!cut.history.empty()) cut.history.back().estimate = *cut.estimate;
}

class RecordedRuns final : public Inquiry {
 public:
  RecordedRuns(InquiryOn make_inquiry, const Alphabet& alphabet, Ends ends, Absorbing absorbing)
      : make_inquiry_(std::move(make_inquiry)),
        alphabet_(alphabet),
        ends_(ends),
        absorbing_(std::move(absorbing)) {}

  void observe(const Run& run, std::span<const Stake> /*stakes*/) override {
    absorbing_.update(alphabet_);
    const std::size_t steps = absorbing_.steps_until_absorbed({run.initial, run.steps}, alphabet_);
    if (blocks_.empty() || (!run.continues && blocks_.back().step_count() > steps_in_block))
      blocks_.emplace_back();
    if (steps == run.steps.size()) {
      blocks_.back().add(run);
    } else {
      Run shorter = run;
      shorter.steps.resize(steps);
      shorter.measured.resize((steps + 1) * run.measured_at(0).size());
      blocks_.back().add(shorter);
    }
    steps_ += run.cost();
  }

  std::vector<Experiment> plan(const Allowance& /*allowance*/, Random& /*random*/) override { return {}; }
  Progress progress() const override { return {}; }

  Findings conclude() override {
    if (ends_ == Ends::complete) return if_complete();
    const OutputId telling = ends_ == Ends::unstated ? telling_end(each_run(), alphabet_) : OutputId();
    Findings findings = findings_on(alphabet_, nullptr, !telling.exists());
    if (!telling.exists() || findings.results.empty()) return findings;
    const Findings other = if_complete();
    for (std::size_t index = 0; index < findings.results.size(); ++index)
      cover_both(findings.results[index], other.results[index], alphabet_.outputs[telling]);
    return findings;
  }

 private:
  template <class Use>
  void unpack(const RunStore& block, const Use& use) const {
    Run run;
    for (std::size_t number = 0; number < block.run_count(); ++number) {
      const RunView view = block[number];
      run.initial = view.initial;
      run.steps.assign_range(view.steps);
      run.measured.assign_range(view.measured);
      run.died = view.died;
      run.unanswered = view.unanswered;
      if (absorbing_[run.steps.empty() ? run.initial : run.steps.back().output]) add_dead_end(run, alphabet_);
      use(run);
    }
  }

  EachRun each_run() const {
    return [this](const std::function<void(const Run&)>& use) {
      for (const RunStore& block : blocks_) unpack(block, use);
    };
  }

  Findings if_complete() {
    Alphabet marked = alphabet_;
    const Completion completion(each_run(), marked);
    return findings_on(marked, &completion, true);
  }

  /// The inquiry keeps the runs too, so the last one takes over their memory.
  Findings findings_on(const Alphabet& alphabet, const Completion* completion, bool is_last) {
    const std::unique_ptr<Inquiry> inquiry = make_inquiry_(alphabet);
    for (RunStore& block : blocks_) {
      unpack(block, [&](Run& run) {
        if (completion != nullptr) completion->complete(run);
        inquiry->observe(run, {});
      });
      if (is_last) block = RunStore();
    }
    Findings findings = inquiry->conclude();
    // The refusals of a dead end were never sent.
    for (Result& result : findings.results) {
      if (!result.history.empty()) result.history.back().steps = steps_;
      std::erase_if(result.history, [&](const EstimateAt& at) { return at.steps > steps_; });
    }
    return findings;
  }

  InquiryOn make_inquiry_;
  const Alphabet& alphabet_;
  Ends ends_;
  Absorbing absorbing_;
  std::vector<RunStore> blocks_;
  std::size_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Inquiry> on_recorded_runs(InquiryOn make_inquiry, const Alphabet& alphabet, Ends ends,
                                          Absorbing absorbing) {
  return std::make_unique<RecordedRuns>(std::move(make_inquiry), alphabet, ends, std::move(absorbing));
}

}  // namespace assay
