#include "assay/workload/single_input.hpp"

namespace assay {

SingleInputView::SingleInputView(const Alphabet& alphabet, const MakeInquiry& make_inquiry)
    : alphabet_(alphabet) {
  own_.inputs.intern(alphabet.inputs.size() == 1 ? alphabet.inputs[InputId(0)] : "workload");
  own_.measures = alphabet.measures;
  inquiry_ = make_inquiry(own_);
}

void SingleInputView::observe(RunView run, bool halts, std::span<const Stake> stakes) {
  const InputId draw(0);
  Run seen{
      .initial = run.initial, .died = run.died, .unanswered = run.unanswered.exists() ? draw : InputId()};
  seen.measured.append_range(run.measured_at(0));
  for (std::size_t at = 0; at < run.steps.size(); ++at) {
    const OutputId output = run.steps[at].output;
    if (output == disabled_output && !(halts && at + 1 == run.steps.size())) continue;
    seen.steps.push_back({draw, output});
    seen.measured.append_range(run.measured_at(at + 1));
  }
  while (own_.outputs.size() < alphabet_.outputs.size())
    own_.outputs.intern(alphabet_.outputs[OutputId(own_.outputs.size())]);
  inquiry_->observe(seen, stakes);
}

}  // namespace assay
