#pragma once

#include <vector>

#include "assay/parametric/inference/box_search.hpp"
#include "assay/parametric/inference/prior.hpp"

namespace assay {

/// How far the evidence rules out a side.
enum class Refutation {
  none,
  searched,  ///< A search found no exception.
  proved,
};

/// The parameter values at which a property holds, or those at which it fails. Those in doubt are on both
/// sides, so either verdict must rule them out.
class Side {
 public:
  /// It searches the space for the side. `boxes` is null if the property has no bounds on a box. All three
  /// must outlive it.
  Side(const Prior& prior, const PointChecker& checker, const BoxChecker* boxes, bool truth, Random random);

  /// Whether that is proved.
  bool is_empty() const { return is_empty_; }
  /// Points spread over the side. None if none was found.
  const Points& seeds() const { return seeds_; }

  /// The posterior given that the truth is on this side, however unlikely that is. Empty if the side is, or
  /// if the runs rule it out.
  const Sample& posterior(const Likelihood& likelihood);

  /// The search for an exception starts from the seeds, from `likely` points and from the last `posterior`.
  /// If it finds none, a proof is tried, which may turn up more seeds.
  Refutation refute(const PointEvidence& evidence, const Points& likely);

 private:
  Points members(const Points& points) const;
  Points on_edges(const Points& points, const Path& path) const;
  Points search_by_value(const Points& starts);
  Path confined(Path path) const;
  void start_from_prior();
  void add_seeds(const Points& points);
  bool finds_exception(const Points& starts, const Path& path);
  bool finds_exception(const PointEvidence& evidence, const Points& likely);
  bool is_proved_by(const PointEvidence& evidence);

  const Prior& prior_;
  const PointChecker& checker_;
  const BoxChecker* boxes_;
  bool truth_;
  bool is_empty_ = false;
  Random random_;
  Points seeds_;
  Points exceptions_;  ///< What earlier searches found; they mostly still serve.
  Sample sample_;
  std::optional<Likelihood> seen_;  ///< What `sample_` has taken in. None if it must start again.
};

}  // namespace assay
