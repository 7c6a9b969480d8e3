#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <queue>
#include <span>
#include <vector>

#include "assay/learn/evidence/graph_prior.hpp"
#include "assay/learn/evidence/row_prior.hpp"
#include "assay/model/alphabet.hpp"

namespace assay::evidence {

using EdgeId = Id<struct EdgeTag>;

/// The tape of runs laid onto a graph, with the graph's score: its log posterior probability.
///
/// An edge without a target is open: runs wait there, and the steps after it lie on no edge yet. Changes
/// made in a trial can be undone, and cost only as much as the steps that they move.
class Folding {
 public:
  struct Edge {
    StateId from;
    Step step;
    SymbolId symbol;
    StateId to;
    std::uint32_t row = 0;
    std::uint32_t count = 0;  ///< An edge that no step lies on is not part of the graph.
  };
  struct Exit {
    OutputId output;
    EdgeId edge;
  };
  struct Row {
    boost::container::small_vector<Exit, 3> exits;  ///< In order of output.
    std::uint32_t total = 0;
    std::uint32_t kinds = 0;
    double score = 0;
    bool is_stale = false;

    EdgeId find(OutputId output) const {
      // Most rows have one exit or two.
      if (!exits.empty() && exits[0].output == output) return exits[0].edge;
      const auto found = std::ranges::lower_bound(exits, output, {}, &Exit::output);
      return found != exits.end() && found->output == output ? found->edge : EdgeId();
    }
  };

  /// Resets leave from this state, by its first row.
  static constexpr StateId origin{0};

  explicit Folding(std::size_t input_count);

  /// Lays down the runs up to position `end`, which must be a reset's.
  void extend(std::span<const Step> tape, std::uint32_t end);
  /// The open edge with about the most runs waiting, or nothing. The caller must `attach` it.
  EdgeId next_open();
  /// Gives an open edge its target, a new state if `to` is nothing, and lets the waiting runs go on.
  void attach(EdgeId edge, StateId to);

  /// Starts a trial by opening these edges.
  void try_opening(std::span<const EdgeId> edges);
  /// Starts a trial by pointing these edges at `to`.
  void try_redirecting(std::span<const EdgeId> edges, StateId to);
  /// Starts a trial by pointing these edges, which share a target, at a copy of it whose edges lead where its
  /// own do. Each run is back on its old path after a step.
  void try_copying(std::span<const EdgeId> edges);
  /// By how much the trial has raised the score. No edge may be open.
  double gain() { return score() - score_before_; }
  /// Whether the trial has added a state with an untried input, or taken all the samples of a row.
  bool has_left_untried() const;
  void keep();
  void undo();

  /// Fits the priors to the graph as it stands. Not during a trial.
  void refit();
  /// Refits, and gives the score in a form that means the same for any two graphs of the same runs.
  double log_posterior();

  std::size_t input_count() const { return input_count_; }
  std::size_t state_count() const { return rows_.size() / input_count_; }
  std::size_t row_count() const { return rows_.size(); }
  Indices<InputId> inputs() const { return {0, input_count_}; }
  Indices<EdgeId> edges() const { return {0, edges_.size()}; }
  const Edge& operator[](EdgeId edge) const { return edges_[edge]; }
  std::size_t row_index(StateId state, InputId input) const { return state * input_count_ + input; }
  const Row& row(std::size_t index) const { return rows_[index]; }
  const Row& row(StateId state, InputId input) const { return rows_[row_index(state, input)]; }
  std::uint32_t refusals(const Row& row) const {
    return !row.exits.empty() && row.exits[0].output == disabled_output ? edges_[row.exits[0].edge].count : 0;
  }
  std::uint32_t count_of(std::span<const EdgeId> edges) const {
    std::uint32_t count = 0;
    for (const EdgeId edge : edges) count += edges_[edge].count;
    return count;
  }
  /// All edges with this input and output, in the graph or not.
  std::span<const EdgeId> edges_with(SymbolId symbol) const;

  std::span<const Step> tape() const { return tape_; }
  std::uint32_t length() const { return static_cast<std::uint32_t>(edge_at_.size()); }
  EdgeId edge_at(std::uint32_t position) const { return edge_at_[position]; }
  std::span<const EdgeId> edges_after(std::uint32_t position, std::uint32_t most) const {
    return std::span(edge_at_).subspan(position + 1, std::min(most, length() - position - 1));
  }
  void prefetch(std::uint32_t position) const { __builtin_prefetch(&edge_at_[position]); }
  /// The positions that lie on an edge, in order. Not during a trial.
  std::span<const std::uint32_t> visits(EdgeId edge);
  /// The positions that wait at an open edge, in order.
  std::span<const std::uint32_t> waiting(EdgeId edge);

  const RowPrior& row_prior() const { return row_prior_; }
  GraphPrior& graph_prior() { return graph_prior_; }
  /// Steps moved and rows compared so far: a clock that gives the same time on every machine.
  std::uint64_t work() const { return work_; }
  void add_work(std::uint64_t work) { work_ += work; }

 private:
  struct Positions {
    std::vector<std::uint32_t> visits;  ///< May also hold positions that have moved on, and repeats.
    std::vector<std::uint32_t> waiting;
    std::uint32_t queued_count = 0;
  };

  std::vector<GraphPrior::Context> contexts() const;
  double score();
  StateId add_state();
  std::vector<std::uint32_t> visits(std::span<const EdgeId> edges);
  void begin_trial();
  void end_trial();
  EdgeId edge_for(std::size_t row, Step step);
  EdgeId add_edge(std::size_t row, Step step);
  void set_target(EdgeId edge, StateId to);
  void enter(EdgeId edge);
  void leave(EdgeId edge);
  void place(std::uint32_t position, EdgeId edge);
  void walk_on(std::uint32_t position);
  void wait(std::uint32_t position);
  void drop_moved(std::vector<std::uint32_t>& positions, EdgeId edge) const;

  std::size_t input_count_;
  std::span<const Step> tape_;
  std::vector<EdgeId> edge_at_;
  std::vector<Edge> edges_;
  std::vector<Positions> positions_;
  std::vector<Row> rows_;
  std::vector<std::vector<EdgeId>> by_symbol_;
  std::priority_queue<std::pair<std::uint32_t, EdgeId>> open_;

  RowPrior row_prior_;
  GraphPrior graph_prior_;
  double row_score_ = 0;
  std::vector<std::uint32_t> stale_rows_;
  std::uint64_t work_ = 0;

  bool in_trial_ = false;
  double score_before_ = 0;
  std::size_t rows_before_ = 0;
  std::size_t edges_before_ = 0;
  std::vector<std::pair<std::uint32_t, EdgeId>> old_places_;
  std::vector<std::pair<EdgeId, StateId>> old_targets_;
};

}  // namespace assay::evidence
