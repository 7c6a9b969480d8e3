#pragma once

#include <vector>

#include "assay/learn/design/batch_plan.hpp"

namespace assay {

/// Strategies for experiments need not be exact.
inline constexpr double rough_precision = 1e-3;

struct AimStyle {
  std::size_t draws = 1;  ///< Of the posterior.
  /// For a campaign that has no search of its own to check the graph. A query's share then shrinks while its
  /// goal has been seen seldom, and rows that settle it may have unseen outcomes. The tour gives way to the
  /// strategies where it does little better, as only their runs can show that the graph overrates them.
  bool doubts_graph = false;
  Gait gait;
};

struct Aimed {
  double share = 0;  ///< What it took. Queries whose goal has not been seen take nothing.
  /// The edges that settle a query as its best strategy would like.
  std::vector<std::uint32_t> goals;
  /// By row: its share of the steps of those strategies.
  std::vector<double> frequencies;
};

/// Adds the best strategies of posterior draws, which test the paths that the queries' values rest on, and a
/// tour of the rows that those values vary with.
Aimed aim_at(BatchPlan& plan, const Questions& questions, double share, const AimStyle& style);

}  // namespace assay
