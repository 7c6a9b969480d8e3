#include "assay/commands/black_box.hpp"
#include "assay/commands/commands.hpp"
#include "assay/commands/saving.hpp"
#include "assay/commands/test_runs.hpp"
#include "assay/learn/learning.hpp"

namespace assay {
namespace {

/// The test file is laid out like the recorded runs.
TestRuns held_out_runs(const LearnOptions& options) {
  if (options.test.empty() && !options.test_frame) return {};
  RecordOptions records = options.records;
  records.files.assign(options.test.empty() ? 0 : 1, options.test);
  records.frame = options.test_frame;
  records.next_run = nullptr;
  return read_test_runs(records, options.callbacks, Absorbing(options.absorbing),
                        parse_measures(options.measures));
}

}  // namespace

Findings learn(const LearnOptions& given) {
  const LearnOptions options = with_properties_read(given);
  check_savable(options.save, {options.test, options.log});
  const Questions questions = read_questions(options);
  const TestRuns test = held_out_runs(options);
  const auto make_inquiry = [&](const Alphabet& alphabet, const Terms& terms) {
    std::unique_ptr<Merger> merger = pooling_merger(options);
    if (!options.absorbing.empty()) merger = with_absorbing(std::move(merger), Absorbing(options.absorbing));
    return learning_inquiry(alphabet, questions, terms, std::move(merger), chosen_design(options, questions),
                            test);
  };
  return run_session(options, with_ends_read(options, {expectations_of(questions), make_inquiry}));
}

}  // namespace assay
