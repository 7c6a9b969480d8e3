#include "assay/base/error.hpp"
#include "assay/blackbox/verification.hpp"
#include "assay/commands/black_box.hpp"
#include "assay/commands/commands.hpp"
#include "assay/commands/parametric.hpp"
#include "assay/commands/saving.hpp"

namespace assay {
namespace {

Method black_box_method(const VerifyOptions& options) {
  if (options.stop != "safe" || !options.priors.empty())
    throw InputError("[[--stop]] and [[--prior]] go with [[--model]]");
  const Questions questions = read_questions(options);
  for (const auto& query : questions.queries) require_verifiable(*query);
  const auto make_inquiry = [&options, questions](const Alphabet& alphabet, const Terms& terms) {
    return verifying_inquiry(alphabet, questions, terms, chosen_merger(options),
                             chosen_design(options, questions), options.design == "auto");
  };
  return with_ends_read(options, {expectations_of(questions), make_inquiry});
}

}  // namespace

Findings verify(const VerifyOptions& given) {
  const VerifyOptions options = with_properties_read(given);
  if (options.properties.texts.empty() && options.properties.file.empty()) {
    throw InputError(R"(give a property to verify, such as `P<=0.05 [ F "lost" ]`, with [[--property]])");
  }
  check_savable(options.save, {options.model, options.log});
  return run_session(options, options.model.empty() ? black_box_method(options) : parametric_method(options));
}

}  // namespace assay
