#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "assay/model/run_store.hpp"

namespace assay {

/// A guess at a black box's states, with the counts behind it: a stochastic Mealy machine. Outputs sit on
/// the edges, so states of the system that show different outputs but share their future are one state here.
struct Hypothesis {
  struct Edge {
    OutputId output;
    StateId to;
    std::uint64_t count = 0;
    /// The chance that `to` is the wrong state, judged by what followed the edge.
    double doubt = 0;
  };

  /// What one input did in one state. With no edges and no refusals it was never tried.
  struct Row {
    std::uint32_t first_edge = 0;
    std::uint32_t last_edge = 0;
    std::uint64_t total = 0;  ///< Of its edges' counts.
    std::uint64_t refusals = 0;

    bool is_untried() const { return total == 0 && refusals == 0; }
    bool is_disabled() const { return total == 0 && refusals > 0; }
    Indices<std::size_t> edge_indices() const { return {first_edge, last_edge}; }
  };

  static constexpr std::uint32_t no_edge = UINT32_MAX;

  std::size_t input_count = 0;
  std::size_t state_count = 0;
  std::vector<Edge> starts;  ///< What resets showed, in order of output.
  std::vector<Row> rows;     ///< By state, then input.
  std::vector<Edge> edges;   ///< By row, then output.

  Indices<StateId> states() const { return {0, state_count}; }
  Indices<InputId> inputs() const { return {0, input_count}; }
  std::size_t row_index(StateId state, InputId input) const { return state * input_count + input; }
  StateId state_of(std::size_t row) const { return StateId(row / input_count); }
  InputId input_of(std::size_t row) const { return InputId(row % input_count); }
  const Row& row(StateId state, InputId input) const { return rows[row_index(state, input)]; }
  std::span<const Row> rows_of(StateId state) const {
    return std::span(rows).subspan(state * input_count, input_count);
  }
  std::span<const Edge> edges_of(const Row& row) const {
    return std::span(edges).subspan(row.first_edge, row.last_edge - row.first_edge);
  }

  /// Whether the input always gave one output and left the state as it was.
  bool is_certain_loop(StateId state, InputId input) const {
    const std::span<const Edge> outcomes = edges_of(row(state, input));
    return outcomes.size() == 1 && outcomes[0].to == state;
  }

  /// Appends a row with those of these edges that were taken. They must be in order of output.
  void add_row(std::span<const Edge> outcomes, std::uint64_t refusals);

  /// Null if that was never seen. A refusal has no edge.
  const Edge* find_start(OutputId output) const;
  const Edge* find_edge(StateId state, Step step) const;
};

/// By position on the tape of the runs behind it. Resets and refusals take no edge, nor does what follows an
/// absorbing output.
std::vector<std::uint32_t> edges_taken(const Hypothesis& hypothesis, const RunStore& runs);

/// By state: the fewest steps that lead to it, the reset among them.
std::vector<std::size_t> depths_of(const Hypothesis& hypothesis);

/// By output: the state that it most often leads to, or nothing if no edge shows it.
std::vector<StateId> usual_targets(const Hypothesis& hypothesis, std::size_t output_count);

}  // namespace assay
