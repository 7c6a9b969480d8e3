#include "assay/model/run_store.hpp"

#include <fmt/format.h>

#include "assay/base/error.hpp"

namespace assay {

void RunStore::add(const Run& run) {
  if (step_count() + run.cost() > most_steps) {
    throw InputError(fmt::format("there are more than {} steps to learn from", most_steps));
  }
  // Room that is never used costs nothing, whereas each move touches fresh pages.
  if (tape_.size() + run.cost() > tape_.capacity()) tape_.reserve(4 * (tape_.size() + run.cost()));
  tape_.back().output = run.initial;
  tape_.insert(tape_.end(), run.steps.begin(), run.steps.end());
  first_.push_back(static_cast<std::uint32_t>(tape_.size()));
  tape_.emplace_back();
}

}  // namespace assay
