#pragma once

#include <optional>
#include <vector>

#include "assay/check/compiled.hpp"
#include "assay/learn/hypothesis.hpp"
#include "assay/model/run_store.hpp"

// Measurements are no part of the state, so the learner never sees them. Afterwards each edge is split into
// classes of its measurements, with the same output and target, and these count as outcomes of their row.

namespace assay::blackbox {

/// Whether the query has a condition on a measurement.
bool tests_measures(const Query& query, const Alphabet& alphabet);
/// The same, or it adds one up.
bool reads_measures(const Query& query, const Alphabet& alphabet);

/// What a query reads of the measurements, by position on the tape of the runs.
struct Readings {
  Readings(const Hypothesis& hypothesis, const RunStore& runs, const Alphabet& alphabet, const Query& query);

  static constexpr std::uint32_t refused = UINT32_MAX;
  /// The place of the start, or of the edge after all the starts.
  std::vector<std::uint32_t> outcome;
  std::vector<Letter> letter;
  std::vector<double> amount;  ///< What the step adds to the total.
  /// Whether a run ended where it stays for ever, and would there read otherwise than on its last step.
  bool ends_on_measurement = false;
};

/// Whether the amount of a step was shown to tell which input is then likelier to give some output, or a
/// greater amount. A strategy that looks at the total can use that, but the classes lead to one state.
bool amounts_tell_states(const Hypothesis& hypothesis, const Readings& readings, const RunStore& runs);

/// Amounts as whole numbers of a unit.
struct Rounding {
  double unit = 1;
  std::uint32_t levels = 0;  ///< Up to the bound. Anything beyond it is one more.
  bool is_upwards = false;

  double operator()(double amount) const;
};

struct Classes {
  /// With a `rounding`, amounts are in its units. Without, each is the mean of its class.
  Classes(const Hypothesis& learned, const Readings& readings, std::optional<Rounding> rounding = {});

  Hypothesis hypothesis;
  std::vector<Letter> letter;  ///< By start, and then by edge.
  std::vector<double> amount;  ///< By edge.
  /// By position on the tape: the start or the edge.
  std::vector<std::uint32_t> at_position;
};

}  // namespace assay::blackbox
