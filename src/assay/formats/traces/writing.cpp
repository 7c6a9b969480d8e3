#include "assay/formats/traces.hpp"
#include "assay/formats/traces/csv.hpp"

namespace assay {

void append_trace_line(std::string& text, const Run& run, const Alphabet& alphabet) {
  std::size_t position = 0;
  const auto append_output = [&](OutputId output) {
    const std::string& name = alphabet.outputs[output];
    if (run.measured.empty()) return append_cell(text, name);
    append_cell(text, with_measurements(name, alphabet.measures, run.measured_at(position++)));
  };
  append_output(run.initial);
  for (const Step step : run.steps) {
    append_cell(text += ',', alphabet.inputs[step.input]);
    text += ',';
    append_output(step.output);
  }
  text += '\n';
}

}  // namespace assay
