#include "assay/learn/learner.hpp"

namespace assay {

const Hypothesis& Learner::hypothesis() {
  const bool has_new_inputs = runs_learned_ > 0 && hypothesis_.input_count != alphabet_.inputs.size();
  if (runs_learned_ < runs_.run_count() || has_new_inputs) {
    hypothesis_ = merger_->merge(runs_, alphabet_);
    runs_learned_ = runs_.run_count();
  }
  return hypothesis_;
}

}  // namespace assay
