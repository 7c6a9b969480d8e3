#include "assay/learn/absorbing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/error.hpp"
#include "assay/base/text.hpp"
#include "assay/model/output.hpp"

namespace assay {
namespace {

class AbsorbingMerger final : public Merger {
 public:
  AbsorbingMerger(std::unique_ptr<Merger> merger, Absorbing absorbing)
      : merger_(std::move(merger)), absorbing_(std::move(absorbing)) {}

  Hypothesis merge(const RunStore& runs, const Alphabet& alphabet) override {
    absorbing_.update(alphabet);
    for (; runs_checked_ < runs.run_count(); ++runs_checked_) {
      absorbing_.steps_until_absorbed(runs[runs_checked_], alphabet);
    }
    Hypothesis hypothesis = merger_->merge(runs, alphabet);
    const StateId sink(hypothesis.state_count++);
    const auto end = static_cast<std::uint32_t>(hypothesis.edges.size());
    hypothesis.rows.insert(hypothesis.rows.end(), hypothesis.input_count,
                           {.first_edge = end, .last_edge = end, .refusals = runs.run_count()});
    for (auto* edges : {&hypothesis.starts, &hypothesis.edges}) {
      for (Hypothesis::Edge& edge : *edges) {
        if (absorbing_[edge.output]) edge = {edge.output, sink, edge.count};
      }
    }
    return hypothesis;
  }

  void wind_up() override { merger_->wind_up(); }
  Hypothesis finalise(const Hypothesis& hypothesis, const RunStore& runs) const override {
    return merger_->finalise(hypothesis, runs);
  }

 private:
  std::unique_ptr<Merger> merger_;
  Absorbing absorbing_;
  std::size_t runs_checked_ = 0;
};

}  // namespace

void Absorbing::update(const Alphabet& alphabet) {
  while (by_output_.size() < alphabet.outputs.size()) {
    const OutputId output(by_output_.size());
    const auto is_shown = [&](const std::string& label) {
      return shows_label(alphabet.outputs[output], label);
    };
    by_output_.push_back(output != disabled_output && std::ranges::any_of(labels_, is_shown));
  }
}

std::size_t Absorbing::steps_until_absorbed(RunView run, const Alphabet& alphabet) const {
  std::size_t steps = 0;
  OutputId last = run.initial;
  while (steps < run.steps.size() && !by_output_[last]) last = run.steps[steps++].output;
  for (const auto [input, output] : run.steps.subspan(steps)) {
    if (output == last || output == disabled_output) continue;
    throw InputError(fmt::format("[[--absorbing]]: the system does leave `{}`: `{}` led from there to `{}`",
                                 abridged(alphabet.outputs[last]), abridged(alphabet.inputs[input]),
                                 abridged(alphabet.outputs[output])));
  }
  return steps;
}

std::unique_ptr<Merger> with_absorbing(std::unique_ptr<Merger> merger, Absorbing absorbing) {
  return std::make_unique<AbsorbingMerger>(std::move(merger), std::move(absorbing));
}

}  // namespace assay
