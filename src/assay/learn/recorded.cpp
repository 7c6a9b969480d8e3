#include "assay/learn/recorded.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/text.hpp"
#include "assay/learn/endings.hpp"

namespace assay {
namespace {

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
    const std::size_t width = run.measured_at(0).size();
    if (run.continues) {
      Run& whole = runs_.back();
      whole.steps.append_range(std::span(run.steps).first(steps));
      whole.measured.append_range(std::span(run.measured).subspan(width, steps * width));
      whole.died = run.died;
      whole.unanswered = run.unanswered;
    } else {
      runs_.emplace_back(run).steps.resize(steps);
      runs_.back().measured.resize((steps + 1) * width);
    }
    steps_ += run.cost();
  }

  std::vector<Experiment> plan(const Allowance& /*allowance*/, Random& /*random*/) override { return {}; }
  Progress progress() const override { return {}; }

  Findings conclude() override {
    for (Run& run : runs_) {
      if (absorbing_[run.steps.empty() ? run.initial : run.steps.back().output]) add_dead_end(run, alphabet_);
    }
    if (ends_ == Ends::complete) return if_complete();
    Findings findings = findings_on(alphabet_);
    const OutputId telling = ends_ == Ends::unstated ? telling_end(runs_, alphabet_) : OutputId();
    if (!telling.exists() || findings.results.empty()) return findings;
    const Findings other = if_complete();
    for (std::size_t index = 0; index < findings.results.size(); ++index)
      cover_both(findings.results[index], other.results[index], alphabet_.outputs[telling]);
    return findings;
  }

 private:
  Findings if_complete() {
    Alphabet marked = alphabet_;
    complete(runs_, marked);
    return findings_on(marked);
  }

  Findings findings_on(const Alphabet& alphabet) const {
    const std::unique_ptr<Inquiry> inquiry = make_inquiry_(alphabet);
    for (const Run& run : runs_) inquiry->observe(run, {});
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
  std::vector<Run> runs_;
  std::size_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Inquiry> on_recorded_runs(InquiryOn make_inquiry, const Alphabet& alphabet, Ends ends,
                                          Absorbing absorbing) {
  return std::make_unique<RecordedRuns>(std::move(make_inquiry), alphabet, ends, std::move(absorbing));
}

}  // namespace assay
