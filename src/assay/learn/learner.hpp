#pragma once

#include <memory>

#include "assay/learn/hypothesis.hpp"
#include "assay/model/alphabet.hpp"
#include "assay/model/run_store.hpp"

namespace assay {

/// A way to tell which histories end in the same state.
class Merger {
 public:
  virtual ~Merger() = default;

  /// Each call gets the same store, with more runs in it, so earlier work may be kept.
  /// Every stored run is a path of the result, and its counts are exactly those of the runs.
  virtual Hypothesis merge(const RunStore& runs, const Alphabet& alphabet) = 0;
  /// Few more runs will come, so a change that leaves inputs untried would leave them so for good.
  virtual void wind_up() {}
  /// Makes the model to answer on from a hypothesis. It may add states, whose counts need not be the runs'
  /// own.
  virtual Hypothesis finalise(const Hypothesis& hypothesis, const RunStore& /*runs*/) const {
    return hypothesis;
  }
};

/// How a merger also builds other graphs, to keep the best. That takes more time, but a long search can tie
/// itself up in copies of the same states, or in states that stand for several.
enum class Reviews {
  never,
  by_restarts,  ///< Keeps the graph small, which suits a campaign that searches for missed states itself.
  by_cloning,   ///< Finds the most states.
};

/// Merges by Bayesian evidence, and revisits earlier merges as the data grows.
std::unique_ptr<Merger> evidence_merger(Reviews reviews = Reviews::never);

/// The runs so far, and the hypothesis that they support.
class Learner {
 public:
  /// `alphabet` must outlive the learner. It may grow between calls.
  explicit Learner(const Alphabet& alphabet, std::unique_ptr<Merger> merger = evidence_merger())
      : alphabet_(alphabet), merger_(std::move(merger)) {}

  void add(const Run& run) { runs_.add(run); }

  /// Relearns if runs were added since the last call, which may renumber the states. It has no states
  /// until there is a run.
  const Hypothesis& hypothesis();

  Hypothesis final_hypothesis() { return merger_->finalise(hypothesis(), runs_); }
  void wind_up() { merger_->wind_up(); }

  const RunStore& runs() const { return runs_; }
  const Alphabet& alphabet() const { return alphabet_; }

 private:
  const Alphabet& alphabet_;
  std::unique_ptr<Merger> merger_;
  RunStore runs_;
  Hypothesis hypothesis_;
  std::size_t runs_learned_ = 0;
};

}  // namespace assay
