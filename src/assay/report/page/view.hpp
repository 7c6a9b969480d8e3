#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "assay/model/model.hpp"
#include "assay/model/strategy.hpp"

namespace assay {

/// What a strategy does in a model.
struct Marks {
  std::unordered_set<std::size_t> choices;  ///< That it can take.
  std::vector<StateId> path;                ///< Of its example run.
  std::unordered_set<std::size_t> changed;  ///< Choices that behave otherwise than in the baseline.
};

Marks mark_strategy(const Model& model, const Strategy& strategy, std::span<const std::string> example_run);
/// Marks the last input of `run`, if the model can follow the run that far.
void mark_change(const Model& model, std::span<const std::string> run, Marks& marks);

/// The part of a model that one drawing shows. The `unknown` sink is never part of it.
struct View {
  struct Node {
    StateId state;
    std::size_t depth = 0;  ///< The fewest steps from a start.
    bool is_start = false;
    bool is_on_path = false;
  };

  /// All the transitions from one node to another.
  struct Arrow {
    std::size_t from = 0;
    std::size_t to = 0;
    std::vector<std::pair<InputId, double>> steps;  ///< The strategy's come first.
    bool is_thin = true;
    bool is_used = false;  ///< By the strategy.
    bool is_on_path = false;
    bool is_changed = false;
    bool is_first_way_in = false;  ///< These make a tree of shortest ways from the starts.
  };

  std::vector<Node> nodes;
  std::vector<Arrow> arrows;
  bool is_cut_short = false;
};

/// A browser draws this many states smoothly. Of a larger model, a view has those nearest to the start.
inline constexpr std::size_t most_viewed_states = 600;

View whole_view(const Model& model, const Marks& marks);
View strategy_view(const Model& model, const Marks& marks);

}  // namespace assay
