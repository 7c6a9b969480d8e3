#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "assay/campaign/inquiry.hpp"
#include "assay/parametric/inference/e_process.hpp"
#include "assay/parametric/inference/posterior.hpp"
#include "assay/parametric/inference/side.hpp"

namespace assay {

enum class StopRule {
  safe,  ///< Every point on the losing side is refuted as well, so the error is bounded for every system.
  posterior,  ///< The posterior probability of the verdict reaches the confidence.
};

/// The test of one property in a campaign on a parametric model: what the posterior says of it, and whether
/// that is enough.
class ParametricTest {
 public:
  /// The property is about the model of `subject`, which has the parameters of the prior's. All but the
  /// property must outlive it.
  ParametricTest(const ParameterSpace& subject, const Prior& prior, const RowTally& tally,
                 const Posterior& posterior, const Property& property, StopRule rule, const Terms& terms,
                 Random random);
  ParametricTest(const ParametricTest&) = delete;
  ParametricTest& operator=(const ParametricTest&) = delete;

  /// Takes in the posterior as it now is.
  void look();
  /// After a look: works out what the next runs should tell apart, and bets on them.
  void aim();

  const PointChecker& checker() const { return checker_; }
  /// At the posterior's draws.
  const PointAnswers& answers() const { return answers_; }
  /// None if the property is a number, or is not decided.
  std::optional<bool> truth() const { return truth_; }
  double p_holds() const { return posterior_.mean(holds_); }
  double p_holds_error() const { return posterior_.error(holds_); }
  /// The posterior probability of the points in doubt. It is no part of `p_holds`.
  double p_in_doubt() const { return p_in_doubt_; }
  double prior_p_holds() const { return prior_p_holds_; }
  /// None if one side is empty or ruled out.
  const std::optional<Contrast>& contrast() const { return contrast_; }
  /// Whether it has this truth for every value of the parameters.
  bool is_foregone() const { return truth_ && sides_[*truth_ ? 0 : 1].is_empty(); }
  /// Whether the posterior is sure, and only some known point keeps the safe rule from a verdict.
  bool is_closing() const { return is_closing_; }
  /// How far the values with the other truth are ruled out.
  Refutation refutation(bool truth) const { return refutations_[truth ? 1 : 0]; }
  /// The posterior's median and central interval, if the property has a number.
  std::optional<Estimate> estimate() const;
  const std::vector<EstimateAt>& history() const { return history_; }

 private:
  void read_posterior();
  std::vector<bool> influential_parameters(std::vector<bool> influential);
  Sample posterior_given(bool truth);
  PointEvidence evidence_for(bool truth);
  Refutation refute_other(bool truth);

  const Prior& prior_;
  const RowTally& tally_;
  const Posterior& posterior_;
  const Terms& terms_;
  StopRule rule_;
  Random random_;
  PointChecker checker_;
  std::optional<BoxChecker> boxes_;

  std::size_t edition_ = 0;
  PointAnswers answers_;
  std::vector<double> holds_;  ///< By draw: 1 or 0. For a number, whether it is above the median.
  double p_in_doubt_ = 0;
  double prior_p_holds_ = 0;

  // These are by truth; a number has no sides.
  std::vector<Side> sides_;
  std::vector<TiltedEProcess> e_processes_;
  std::array<Refutation, 2> refutations_{};

  std::vector<bool> influential_;  ///< By parameter. It grows as more of a side is found.
  std::vector<bool> counted_;      ///< By function: those that mattered before any run.
  Posterior narrowed_;             ///< It sees only their counts.
  std::optional<Contrast> contrast_;
  std::optional<bool> truth_;
  bool is_closing_ = false;
  std::vector<EstimateAt> history_;
};

/// The median and the central interval of a quantity given for each draw.
Estimate central_estimate(const Sample& sample, std::span<const double> values, double confidence);

/// `count` draws of equal weight.
Points thinned(const Sample& sample, std::size_t count, Random& random);

}  // namespace assay
