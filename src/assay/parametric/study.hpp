#pragma once

#include <deque>
#include <memory>

#include "assay/parametric/inference/fit.hpp"
#include "assay/parametric/parametric.hpp"
#include "assay/parametric/property_test.hpp"

namespace assay {

/// How the counts agree with the model, from best to worst.
enum class Agreement {
  good,
  suspect,   ///< Worth more runs, if there can be any.
  doubtful,  ///< Too poor for a verdict.
  refuted,   ///< More runs would not mend it.
};

/// Everything that is believed in a campaign on a parametric model.
class Study {
 public:
  /// The alphabet must outlive it.
  Study(const ParametricTask& task, const Alphabet& alphabet, Terms terms);
  Study(const Study&) = delete;
  Study& operator=(const Study&) = delete;

  void add(const Run& run, bool is_planned);
  /// Brings the posterior and the verdicts up to date with the runs.
  void look();
  /// After a look: the contrasts, the bets and the test of fit too.
  void aim();
  /// Looks, with as many draws as the reported numbers need. False if that takes more than there is room for.
  bool look_closely();

  const ParametricModel& model() const { return *model_; }
  const Terms& terms() const { return terms_; }
  StopRule rule() const { return rule_; }
  const Prior& prior() const { return prior_; }
  /// The space of the model that the properties are about.
  const ParameterSpace& subject() const { return induced_space_ ? *induced_space_ : prior_.space(); }
  const Observer& observer() const { return observer_; }
  const RowTally& tally() const { return tally_; }
  const Posterior& posterior() const { return posterior_; }
  const std::deque<ParametricTest>& tests() const { return tests_; }
  const FitTest& fit_test() const { return fit_test_; }

  // These are as of the last `aim`.
  const std::vector<double>& mean_values() const { return mean_values_; }
  const Misfit& misfit() const { return misfit_; }
  Agreement agreement() const;

  /// Whether some property has a threshold, and all that have one are decided.
  bool is_decided() const;
  /// Whether only the error of the draws may keep every posterior probability from the confidence.
  bool is_nearly_decided() const;

 private:
  Misfit misfit_at(std::span<const double> values) const;
  void test_fit();
  bool is_accurate() const;

  std::shared_ptr<const ParametricModel> model_;
  std::shared_ptr<const ParametricModel> induced_;
  Terms terms_;
  StopRule rule_;
  Random random_;
  Prior prior_;
  std::optional<ParameterSpace> induced_space_;
  Observer observer_;
  RowTally tally_;
  Posterior posterior_;
  std::deque<ParametricTest> tests_;
  FitTest fit_test_;
  std::vector<double> mean_values_;
  Misfit misfit_;
};

}  // namespace assay
