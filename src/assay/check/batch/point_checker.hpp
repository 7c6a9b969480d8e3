#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "assay/check/batch/batch_solver.hpp"
#include "assay/check/query.hpp"
#include "assay/language/build.hpp"
#include "assay/language/property.hpp"

namespace assay {

/// What a property comes to at each of some points.
struct PointAnswers {
  std::vector<double> values;  ///< Empty if the property has no number.
  std::vector<bool> holds;     ///< Empty if it is no more than a number.
  /// Beside `holds`: where a comparison is too close to tell. There `holds` is false, and the value is the
  /// threshold.
  std::vector<bool> in_doubt;

  bool may_be(std::size_t point, bool truth) const { return holds[point] == truth || in_doubt[point]; }
};

/// Checks any property of a parametric model at many points. A single P or R operator goes to the batch
/// solver, and on a chain so do the long run and bounds on time. The rest, and points where a probability is
/// 0, are checked one point at a time.
class PointChecker {
 public:
  /// Throws `InputError` for a property that does not suit the model, which must outlive the checker.
  PointChecker(const ParametricModel& model, Property property);

  const Property& property() const { return property_; }
  bool has_truth() const { return has_truth_; }
  bool has_value() const { return has_value_; }
  std::optional<double> threshold() const { return threshold_; }
  /// If the property is one operator with none inside, on a model with one start.
  const std::optional<Query>& query() const { return query_; }
  /// Null unless there is one whose rewards are the same at every point.
  const Objective* objective() const;
  /// Its truth wherever no probability is 0, if the graph alone decides that, as it does for `P>0` and
  /// `P>=1`.
  std::optional<bool> truth_by_graph() const { return truth_by_graph_; }

  /// `points` holds valid points one after another.
  PointAnswers check(std::span<const double> points, const BatchOptions& options = {},
                     BatchEffort* effort = nullptr) const;

 private:
  struct Lanes;

  void check_batch(std::span<const double> points, const BatchOptions& options, BatchEffort& effort,
                   PointAnswers& answers) const;
  bool is_near_in_time(Bounds bounds) const;
  void check_singly(std::span<const double> point, double precision, PointAnswers& answers) const;

  const ParametricModel& model_;
  Property property_;
  bool has_truth_ = false;
  bool has_value_ = false;
  std::optional<double> threshold_;
  std::optional<Query> query_;
  std::shared_ptr<const Lanes> lanes_;  ///< Null if the points go one by one.
  std::optional<bool> truth_by_graph_;
};

/// By transition: the place of its probability among the values of the model's functions.
std::vector<std::uint32_t> function_entries(const ParametricModel& model);

bool has_parametric_rewards(const ParametricModel& model);

/// A value that only rounding keeps from the threshold counts as equal to it.
bool meets(const Threshold& threshold, double value);

}  // namespace assay
