#include "assay/commands/test_runs.hpp"

#include <utility>

#include "assay/commands/reading.hpp"

namespace assay {

TestRuns read_test_runs(const RecordOptions& options, const Callbacks& callbacks, Absorbing absorbing,
                        std::vector<Measure> measures) {
  TestRuns test;
  test.alphabet.measures = std::move(measures);
  std::optional<Recording> recording = read_records(options, callbacks, test.alphabet);
  if (!recording) return test;
  std::move(*recording).pass_on(test.alphabet, [&](const Run& run) {
    absorbing.update(test.alphabet);
    const std::size_t steps = absorbing.steps_until_absorbed({run.initial, run.steps}, test.alphabet);
    test.runs.push_back({run.initial, {run.steps.begin(), run.steps.begin() + steps}});
  });
  return test;
}

}  // namespace assay
