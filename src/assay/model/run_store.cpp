#include "assay/model/run_store.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/base/error.hpp"

namespace assay {

void RunStore::add(const Run& run) {
  if (step_count() + run.cost() > most_steps) {
    throw InputError(fmt::format("there are more than {} steps to learn from", most_steps));
  }
  // Room that is never used costs nothing, whereas each move touches fresh pages.
  if (tape_.size() + run.cost() > tape_.capacity()) tape_.reserve(4 * (tape_.size() + run.cost()));
  ASSAY_ASSERT(!run.continues || run_count() > 0);
  if (run.died) deaths_.emplace_back(run_count() - (run.continues ? 1 : 0), run.unanswered);
  if (run_count() == 0) width_ = run.measured_at(0).size();
  ASSAY_ASSERT(run.measured.size() == width_ * (run.steps.size() + 1));
  measured_.append_range(std::span(run.measured).subspan(run.continues ? width_ : 0));
  if (run.continues) {
    tape_.pop_back();
    first_.pop_back();
  } else {
    tape_.back().output = run.initial;
  }
  tape_.insert(tape_.end(), run.steps.begin(), run.steps.end());
  first_.push_back(static_cast<std::uint32_t>(tape_.size()));
  tape_.emplace_back();
}

void RunStore::mark_death(std::size_t run, RunView& view) const {
  const auto found = std::ranges::lower_bound(deaths_, run, {}, &std::pair<std::size_t, InputId>::first);
  view.died = found != deaths_.end() && found->first == run;
  if (view.died) view.unanswered = found->second;
}

}  // namespace assay
