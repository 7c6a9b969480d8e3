#include "assay/campaign/marks.hpp"

#include <algorithm>
#include <ranges>

#include "assay/base/error.hpp"
#include "assay/system/play.hpp"

namespace assay {

const Run& MarkReader::read(const Run& run) {
  const bool continues = alphabet_.outputs[run.initial] == continued_reply;
  const bool died =
      alphabet_.outputs[run.steps.empty() ? run.initial : run.steps.back().output] == died_reply;
  if (continues || died) unmarked_ = run;
  if (continues) {
    if (!latest_.exists()) throw InputError("this run goes on from an earlier one, which is missing");
    unmarked_.continues = true;
    unmarked_.initial = latest_;
  }
  unmarked_.died = died;
  if (died && !run.steps.empty()) {
    unmarked_.unanswered = run.steps.back().input;
    unmarked_.steps.pop_back();
    unmarked_.measured.resize(run.measured.size() - run.measured_at(0).size());
  }
  const Run& result = continues || died ? unmarked_ : run;
  const auto backwards = result.steps | std::views::reverse;
  const auto last = std::ranges::find_if(backwards, [](Step step) { return step.output != disabled_output; });
  latest_ = last == backwards.end() ? result.initial : last->output;
  return result;
}

}  // namespace assay
