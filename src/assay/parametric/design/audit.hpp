#pragma once

#include <cstddef>
#include <optional>

#include "assay/parametric/design/planner.hpp"

namespace assay {

/// Tests the model itself, as designs shun the rows without parameters. It takes a small share of the steps,
/// and a larger one while it finds new rows or some counts look odd.
class Audit {
 public:
  /// The study must outlive it.
  explicit Audit(const Study& study) : study_(study) {}

  /// After the study has taken in a run that was planned here, or by a design.
  void count(std::size_t steps, bool is_audit);

  /// Whether it could have shown a gross error in a small model, and has no hint left to follow.
  bool allows_verdict() const;
  bool is_due() const;
  /// Runs that try the odd rows again, or else those tried least.
  std::optional<Route> route() const;

 private:
  std::vector<Deviation> hints() const;

  const Study& study_;
  double all_steps_ = 0;
  double steps_ = 0;
  double steps_at_new_row_ = 0;
  std::size_t rows_tried_ = 0;
};

}  // namespace assay
