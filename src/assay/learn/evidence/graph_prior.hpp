#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <vector>

#include "assay/learn/evidence/memo.hpp"
#include "assay/model/run.hpp"

namespace assay::evidence {

using SymbolId = Id<struct SymbolTag>;

/// The prior on a graph's edges, which learns from the edges it has: which outputs an input tends to give,
/// which steps tend to be loops, and where an output tends to lead. Each of these is a Chinese restaurant
/// process, so the total does not depend on the order in which edges come and go.
class GraphPrior {
 public:
  /// A state that edges with some output lead to.
  struct Arrival {
    StateId state;
    std::uint32_t edges = 0;
  };

  /// An edge of the graph, and the output that most often leads to its state.
  struct Context {
    OutputId before;
    SymbolId symbol;
  };

  explicit GraphPrior(std::size_t input_count);

  /// Numbers a pair of an input and an output. A reset has no input.
  SymbolId intern(Step step);

  /// The log probability that a row's next new outcome is this one. It is scaled down where the output
  /// before tells more than the input, as a prior that knew of it would charge less for a state.
  double log_outcome(SymbolId symbol) const;
  /// The log probability that an edge leads to `to`; to a new state if that is nothing.
  double log_target(SymbolId symbol, StateId from, StateId to) const;
  /// The same for all of `arrivals`, without a search.
  double log_target(SymbolId symbol, const Arrival& arrival) const;
  std::span<const Arrival> arrivals(OutputId output) const { return outputs_[output].arrivals; }
  bool has_loops(SymbolId symbol) const { return symbols_[symbol].loops > 0; }
  bool is_entered(StateId state) const { return state < entrances_.size() && entrances_[state] > 0; }

  void add_outcome(SymbolId symbol);
  void remove_outcome(SymbolId symbol);
  void add_target(SymbolId symbol, StateId from, StateId to);
  void remove_target(SymbolId symbol, StateId from, StateId to);

  /// The log probability of the graph, up to a constant that changes at `refit`.
  double score() const { return score_; }
  /// Fits the concentrations to the graph as it stands.
  void refit(std::span<const Context> contexts);

 private:
  struct Symbol {
    std::uint32_t input = 0;  ///< One more than the input's id; zero for a reset.
    OutputId output;
    std::uint32_t edges = 0;
    std::uint32_t loops = 0;
    std::uint32_t moves = 0;  ///< Edges to another state.
  };
  struct Output {
    std::uint32_t moves = 0;
    std::vector<Arrival> arrivals;
  };

  double chance_of_loop(const Symbol& symbol) const;
  double fit_outcome_weight(std::span<const Context> edges) const;

  boost::unordered_flat_map<std::uint64_t, SymbolId> ids_;
  std::vector<Symbol> symbols_;
  std::vector<std::uint32_t> input_edges_;
  std::vector<Output> outputs_;
  std::vector<std::uint32_t> entrances_;  ///< By state: how many outputs lead there.
  std::uint32_t entrance_count_ = 0;

  double new_state_odds_;
  double score_ = 0;
  double loop_share_ = 0.25;
  double states_per_output_ = 1;  ///< The concentration of an output's targets.
  double new_states_ = 4;         ///< The concentration of the states that outputs pick from.
  double output_count_ = 4;
  double outcome_weight_ = 1;
  /// The logs of an outcome's weight and of all its input's, by their numbers of edges.
  Memo log_symbol_edges_;
  Memo log_input_edges_;
};

}  // namespace assay::evidence
