#include "assay/learn/evidence/folding.hpp"

#include <ranges>
#include <utility>

namespace assay::evidence {
namespace {

/// So many steps after an open edge are lifted off the graph, lest they vouch for their old place. In a
/// longer run the rest stays, so that even a single run can wait at an edge many times over.
constexpr std::uint32_t lifted_steps = 64;

}  // namespace

Folding::Folding(std::size_t input_count)
    : input_count_(std::max<std::size_t>(input_count, 1)), rows_(input_count_), graph_prior_(input_count_) {}

void Folding::extend(std::span<const Step> tape, std::uint32_t end) {
  tape_ = tape;
  const std::uint32_t begin = length();
  edge_at_.resize(end);
  for (std::uint32_t position = begin; position < end; ++position) {
    if (tape[position].input.exists()) continue;
    place(position, edge_for(0, tape[position]));
    walk_on(position);
  }
}

EdgeId Folding::next_open() {
  while (!open_.empty()) {
    const EdgeId edge = open_.top().second;
    open_.pop();
    positions_[edge].queued_count = 0;
    if (edges_[edge].to.exists()) continue;
    if (edges_[edge].count > 0) return edge;
    positions_[edge].waiting.clear();
  }
  return {};
}

void Folding::attach(EdgeId edge, StateId to) {
  if (!to.exists()) to = add_state();
  waiting(edge);
  set_target(edge, to);
  for (const std::uint32_t position : std::exchange(positions_[edge].waiting, {})) {
    if (edge_at_[position] == edge) walk_on(position);
  }
}

void Folding::try_opening(std::span<const EdgeId> edges) {
  for (const EdgeId edge : edges) visits(edge);
  begin_trial();
  for (const EdgeId edge : edges) set_target(edge, StateId());
  for (const EdgeId edge : edges) {
    for (const std::uint32_t position : positions_[edge].visits) {
      if (edge_at_[position] == edge) wait(position);
    }
  }
}

void Folding::try_redirecting(std::span<const EdgeId> edges, StateId to) {
  const std::vector<std::uint32_t> moved = visits(edges);
  begin_trial();
  for (const EdgeId edge : edges) set_target(edge, to);
  for (const std::uint32_t position : moved) {
    if (edge_at_[position].exists()) walk_on(position);
  }
}

void Folding::try_copying(std::span<const EdgeId> edges) {
  const std::vector<std::uint32_t> moved = visits(edges);
  const StateId original = edges_[edges[0]].to;
  begin_trial();
  const StateId copy = add_state();
  for (const EdgeId edge : edges) set_target(edge, copy);
  for (const InputId input : inputs()) {
    for (const Exit exit : row(original, input).exits) {
      const StateId to = edges_[exit.edge].to;
      if (exit.output != disabled_output)
        set_target(add_edge(row_index(copy, input), {input, exit.output}), to);
    }
  }
  for (const std::uint32_t position : moved) walk_on(position);
}

bool Folding::has_left_untried() const {
  const auto is_untried = [&](std::size_t row) {
    return rows_[row].total == 0 && graph_prior_.is_entered(StateId(row / input_count_));
  };
  return std::ranges::any_of(std::views::iota(rows_before_, rows_.size()), is_untried) ||
         std::ranges::any_of(old_places_ | std::views::values,
                             [&](EdgeId old) { return old.exists() && is_untried(edges_[old].row); });
}

void Folding::keep() {
  for (const auto& [position, old] : old_places_) {
    if (!old.exists()) continue;
    if (old != edge_at_[position]) positions_[edge_at_[position]].visits.push_back(position);
    // An edge that has left the graph starts afresh if it comes back.
    Edge& left = edges_[old];
    if (left.count == 0 && left.step.output != disabled_output) left.to = StateId();
  }
  // So does a copied edge that no run took.
  for (Edge& added : edges_ | std::views::drop(edges_before_)) {
    if (added.count == 0 && added.step.output != disabled_output) added.to = StateId();
  }
  end_trial();
}

void Folding::undo() {
  in_trial_ = false;
  for (; !open_.empty(); open_.pop()) {
    positions_[open_.top().second].waiting.clear();
    positions_[open_.top().second].queued_count = 0;
  }
  for (const auto& [position, old] : std::views::reverse(old_places_)) {
    if (old.exists()) enter(old);
    if (edge_at_[position].exists()) leave(edge_at_[position]);
    edge_at_[position] = old;
  }
  for (const auto& [edge, to] : std::views::reverse(old_targets_)) {
    set_target(edge, to);
    positions_[edge].waiting.clear();
  }
  score();
  for (; edges_.size() > edges_before_; edges_.pop_back()) {
    const EdgeId last(edges_.size() - 1);
    auto& exits = rows_[edges_.back().row].exits;
    exits.erase(std::ranges::find(exits, last, &Exit::edge));
    by_symbol_[edges_.back().symbol].pop_back();
  }
  positions_.resize(edges_before_);
  rows_.resize(rows_before_);
  end_trial();
}

std::span<const EdgeId> Folding::edges_with(SymbolId symbol) const {
  return symbol < by_symbol_.size() ? by_symbol_[symbol] : std::span<const EdgeId>();
}

std::span<const std::uint32_t> Folding::visits(EdgeId edge) {
  std::vector<std::uint32_t>& visits = positions_[edge].visits;
  if (visits.size() != edges_[edge].count || !std::ranges::is_sorted(visits)) drop_moved(visits, edge);
  return visits;
}

std::span<const std::uint32_t> Folding::waiting(EdgeId edge) {
  drop_moved(positions_[edge].waiting, edge);
  return positions_[edge].waiting;
}

std::vector<std::uint32_t> Folding::visits(std::span<const EdgeId> edges) {
  std::vector<std::uint32_t> all;
  for (const EdgeId edge : edges) all.append_range(visits(edge));
  std::ranges::sort(all);
  return all;
}

StateId Folding::add_state() {
  rows_.resize(rows_.size() + input_count_);
  return StateId(state_count() - 1);
}

void Folding::begin_trial() {
  score_before_ = score();
  rows_before_ = rows_.size();
  edges_before_ = edges_.size();
  in_trial_ = true;
}

void Folding::end_trial() {
  in_trial_ = false;
  old_places_.clear();
  old_targets_.clear();
}

inline EdgeId Folding::edge_for(std::size_t row, Step step) {
  const EdgeId edge = rows_[row].find(step.output);
  return edge.exists() ? edge : add_edge(row, step);
}

EdgeId Folding::add_edge(std::size_t row, Step step) {
  auto& exits = rows_[row].exits;

  const EdgeId edge(edges_.size());
  const StateId from(row / input_count_);
  const SymbolId symbol = graph_prior_.intern(step);
  const bool is_refusal = step.input.exists() && step.output == disabled_output;
  exits.insert(std::ranges::lower_bound(exits, step.output, {}, &Exit::output), {step.output, edge});
  edges_.push_back({from, step, symbol, is_refusal ? from : StateId(), static_cast<std::uint32_t>(row)});
  positions_.emplace_back();
  if (symbol >= by_symbol_.size()) by_symbol_.resize(symbol + 1);
  by_symbol_[symbol].push_back(edge);
  return edge;
}

void Folding::set_target(EdgeId id, StateId to) {
  Edge& edge = edges_[id];
  if (in_trial_) old_targets_.emplace_back(id, edge.to);
  if (edge.count > 0 && edge.to.exists()) graph_prior_.remove_target(edge.symbol, edge.from, edge.to);
  edge.to = to;
  if (edge.count > 0 && to.exists()) graph_prior_.add_target(edge.symbol, edge.from, to);
}

inline void Folding::enter(EdgeId id) {
  Edge& edge = edges_[id];
  Row& row = rows_[edge.row];
  ++row.total;
  if (!std::exchange(row.is_stale, true)) stale_rows_.push_back(edge.row);
  if (edge.count++ > 0) return;
  ++row.kinds;
  graph_prior_.add_outcome(edge.symbol);
  if (edge.to.exists() && edge.step.output != disabled_output) {
    graph_prior_.add_target(edge.symbol, edge.from, edge.to);
  }
}

inline void Folding::leave(EdgeId id) {
  Edge& edge = edges_[id];
  Row& row = rows_[edge.row];
  --row.total;
  if (!std::exchange(row.is_stale, true)) stale_rows_.push_back(edge.row);
  if (--edge.count > 0) return;
  --row.kinds;
  graph_prior_.remove_outcome(edge.symbol);
  if (edge.to.exists() && edge.step.output != disabled_output) {
    graph_prior_.remove_target(edge.symbol, edge.from, edge.to);
  }
}

inline void Folding::place(std::uint32_t position, EdgeId edge) {
  const EdgeId old = std::exchange(edge_at_[position], edge);
  if (old.exists()) leave(old);
  if (edge.exists()) enter(edge);
  if (in_trial_) {
    old_places_.emplace_back(position, old);
  } else {
    positions_[edge].visits.push_back(position);
  }
  ++work_;
}

/// Follows the run until it ends, meets an open edge, or is back on its old path.
void Folding::walk_on(std::uint32_t position) {
  for (;; ++position) {
    const StateId state = edges_[edge_at_[position]].to;
    if (!state.exists()) return wait(position);
    const Step step = tape_[position + 1];
    if (!step.input.exists()) return;
    const EdgeId edge = edge_for(row_index(state, step.input), step);
    if (edge == edge_at_[position + 1]) return;
    place(position + 1, edge);
  }
}

void Folding::wait(std::uint32_t position) {
  const EdgeId edge = edge_at_[position];
  Positions& positions = positions_[edge];
  positions.waiting.push_back(position);
  if (const auto count = static_cast<std::uint32_t>(positions.waiting.size());
      count > positions.queued_count + positions.queued_count / 8) {
    open_.emplace(positions.queued_count = count, edge);
  }
  for (std::uint32_t next = position + 1; next <= position + lifted_steps; ++next) {
    if (!tape_[next].input.exists() || !edge_at_[next].exists()) break;
    place(next, EdgeId());
  }
}

void Folding::drop_moved(std::vector<std::uint32_t>& positions, EdgeId edge) const {
  std::erase_if(positions, [&](std::uint32_t position) { return edge_at_[position] != edge; });
  if (!std::ranges::is_sorted(positions)) std::ranges::stable_sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
}

}  // namespace assay::evidence
