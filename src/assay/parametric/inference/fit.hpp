#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "assay/parametric/inference/tally.hpp"

namespace assay {

/// How far one outcome of some like rows is from what the model says.
struct Deviation {
  std::vector<ChoiceId> rows;
  ChoiceId example;            ///< The row that was tried most.
  std::size_t transition = 0;  ///< The outcome, in that row.
  double count = 0;
  double trials = 0;
  double probability = 0;
  double p_value = 1;
};

struct Misfit {
  /// The chance of counts as odd as these if the model is right, allowing for the number of tests.
  double p_value = 1;
  /// The oddest first, then others that are odd or that give its parameters other values. They share no rows.
  std::vector<Deviation> deviations;
  std::string clause;  ///< What is odd, if it is no row's counts.
};

/// Tests a model's rows against the counts: each alone, pooled by command, and pooled by their probabilities.
class FitTest {
 public:
  /// The model must outlive it.
  explicit FitTest(const ParametricModel& model);

  /// `values` are those of the model's functions at a point that fits well.
  Misfit assess(const RowTally& tally, std::span<const double> values) const;

  /// The commands with fewer than `most_trials` whose p-values are below `level`, and such rows, which share
  /// the level of their command.
  std::vector<Deviation> hints(const RowTally& tally, std::span<const double> values, double level,
                               double most_trials) const;

  /// Sets of rows that have the same input and probabilities.
  const std::vector<std::vector<ChoiceId>>& commands() const { return poolings_[1]; }

 private:
  std::vector<std::size_t> outcomes(ChoiceId choice) const;
  std::vector<Deviation> compare(const std::vector<ChoiceId>& rows, const RowTally& tally,
                                 std::span<const double> values) const;
  std::vector<Deviation> worth_naming(std::vector<Deviation> deviations) const;

  const ParametricModel& model_;
  std::array<std::vector<std::vector<ChoiceId>>, 3> poolings_;
};

/// A clause that names the rows, the counts and what the model expects.
std::string describe(const Deviation& deviation, const ParametricModel& model);

}  // namespace assay
