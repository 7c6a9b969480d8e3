#pragma once

#include <functional>
#include <span>
#include <vector>

#include "assay/check/batch/point_checker.hpp"
#include "assay/parametric/inference/prior.hpp"

namespace assay {

/// The parameter values at which a property holds, or those at which it fails.
class Side {
 public:
  /// The logarithm of the evidence against a point, given the values of the model's functions there.
  using Evidence = std::function<double(std::span<const double>)>;

  /// It searches the space for the side. The prior and the checker must outlive it.
  Side(const Prior& prior, const PointChecker& checker, bool truth, Random random);

  /// Points spread over the side. None if none was found.
  const Points& seeds() const { return seeds_; }

  /// The posterior given that the truth is on this side, however unlikely that is. Empty if the side is, or
  /// if the counts rule it out.
  const Sample& posterior(const std::vector<double>& counts);

  /// Whether the evidence against every point of the side is at least `enough`. The search for an exception
  /// starts from the seeds, from `likely` points and from the last `posterior`.
  bool is_refuted(const Evidence& evidence, double enough, const Points& likely);

 private:
  Points members(const Points& points) const;
  Points on_edges(const Points& points, const Path& path) const;
  Points search_by_value(const Points& starts);
  Path confined(Path path) const;
  void start_from_prior();
  bool finds_exception(const Points& starts, const Path& path, double enough);

  const Prior& prior_;
  const PointChecker& checker_;
  bool truth_;
  Random random_;
  Points seeds_;
  Points exceptions_;  ///< What earlier searches found; they mostly still serve.
  Sample sample_;
  std::vector<double> counts_;  ///< Those that `sample_` has seen. None if it must start again.
};

}  // namespace assay
