#include "assay/learn/evidence/graph_prior.hpp"

#include <algorithm>
#include <cmath>

namespace assay::evidence {
namespace {

/// The concentration of the outputs that one input gives.
constexpr double outputs_per_input = 2;
/// What the input alone says is worth this many edges, beside those after the same output.
constexpr double context_prior_edges = 4;
/// Outcomes are charged at least this share, or the search would buy states just to fit noise.
constexpr double least_outcome_weight = 0.5;
/// How many edges the overall share of loops is worth, for a step that has few of its own.
constexpr double loop_prior_edges = 2;

/// With many inputs, a needless state has few rows to conflict with, so it attracts edges and breeds more.
/// Hence a state costs a little for each input beyond the first few.
constexpr double few_inputs = 12;
constexpr double charge_per_input = 0.15;
constexpr double most_state_charge = 30;

/// The concentration under which restaurants with these numbers of guests expect `tables` in all, which is
/// the likeliest one. One more table and one more returning guest keep it finite and positive.
double fit_concentration(std::span<const std::uint32_t> guests, double tables) {
  double low = 1e-2;
  double high = 1e4;
  while (high > 1.05 * low) {
    const double middle = std::sqrt(low * high);
    double expected = 2 * middle / (middle + 1);
    for (const std::uint32_t count : guests) {
      for (std::uint32_t seated = 0; seated < count; ++seated) expected += middle / (middle + seated);
    }
    (expected < tables + 1 ? low : high) = middle;
  }
  return low;
}

}  // namespace

GraphPrior::GraphPrior(std::size_t input_count)
    : new_state_odds_(
          std::exp(-std::clamp((input_count - few_inputs) * charge_per_input, 0.0, most_state_charge))) {}

SymbolId GraphPrior::intern(Step step) {
  const std::uint32_t input = step.input.exists() ? step.input + 1 : 0;
  const auto [entry, is_new] = ids_.try_emplace(std::uint64_t{input} << 32U | step.output, symbols_.size());
  if (is_new) {
    symbols_.push_back({input, step.output});
    if (input >= input_edges_.size()) input_edges_.resize(input + 1);
    if (step.output >= outputs_.size()) outputs_.resize(step.output + 1);
  }
  return entry->second;
}

double GraphPrior::log_outcome(SymbolId symbol) const {
  const Symbol& known = symbols_[symbol];
  const auto log_with = [](double prior) {
    return [prior](std::uint32_t count) { return std::log(count + prior); };
  };
  return outcome_weight_ * (log_symbol_edges_(known.edges, log_with(outputs_per_input / output_count_)) -
                            log_input_edges_(input_edges_[known.input], log_with(outputs_per_input)));
}

double GraphPrior::chance_of_loop(const Symbol& symbol) const {
  if (symbol.input == 0) return 0;
  return (symbol.loops + loop_prior_edges * loop_share_) / (symbol.loops + symbol.moves + loop_prior_edges);
}

double GraphPrior::log_target(SymbolId symbol, const Arrival& arrival) const {
  const Symbol& known = symbols_[symbol];
  double weight = arrival.edges;
  if (arrival.edges == 0) {
    const std::uint32_t entrances = arrival.state < entrances_.size() ? entrances_[arrival.state] : 0;
    weight = states_per_output_ * (entrances > 0 ? entrances : new_states_ * new_state_odds_) /
             (entrance_count_ + new_states_);
  }
  return std::log((1 - chance_of_loop(known)) * weight / (outputs_[known.output].moves + states_per_output_));
}

double GraphPrior::log_target(SymbolId symbol, StateId from, StateId to) const {
  if (from == to) return std::log(chance_of_loop(symbols_[symbol]));
  const std::span<const Arrival> known = arrivals(symbols_[symbol].output);
  const auto found = std::ranges::find(known, to, &Arrival::state);
  return log_target(symbol, found == known.end() ? Arrival{to} : *found);
}

void GraphPrior::add_outcome(SymbolId symbol) {
  score_ += log_outcome(symbol);
  ++symbols_[symbol].edges;
  ++input_edges_[symbols_[symbol].input];
}

void GraphPrior::remove_outcome(SymbolId symbol) {
  --symbols_[symbol].edges;
  --input_edges_[symbols_[symbol].input];
  score_ -= log_outcome(symbol);
}

void GraphPrior::add_target(SymbolId symbol, StateId from, StateId to) {
  score_ += log_target(symbol, from, to);
  Symbol& known = symbols_[symbol];
  ++(from == to ? known.loops : known.moves);
  if (from == to) return;
  Output& output = outputs_[known.output];
  ++output.moves;
  const auto found = std::ranges::find(output.arrivals, to, &Arrival::state);
  if (found != output.arrivals.end()) {
    ++found->edges;
    return;
  }
  output.arrivals.push_back({to, 1});
  if (to >= entrances_.size()) entrances_.resize(to + 1);
  ++entrances_[to];
  ++entrance_count_;
}

void GraphPrior::remove_target(SymbolId symbol, StateId from, StateId to) {
  Symbol& known = symbols_[symbol];
  --(from == to ? known.loops : known.moves);
  if (from != to) {
    Output& output = outputs_[known.output];
    --output.moves;
    const auto found = std::ranges::find(output.arrivals, to, &Arrival::state);
    if (--found->edges == 0) {
      output.arrivals.erase(found);
      --entrances_[to];
      --entrance_count_;
    }
  }
  score_ -= log_target(symbol, from, to);
}

/// The share of an outcome's surprise that is left once the output before it is known, by leaving one out.
double GraphPrior::fit_outcome_weight(std::span<const Context> edges) const {
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> with_symbol;
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> with_input;
  const auto key = [](OutputId before, std::size_t rest) { return std::uint64_t{before} << 32U | rest; };
  for (const auto& [before, symbol] : edges) {
    ++with_symbol[key(before, symbol)];
    ++with_input[key(before, symbols_[symbol].input)];
  }
  double alone = 1;
  double in_context = 1;
  for (const auto& [before, symbol] : edges) {
    const double chance = (symbols_[symbol].edges - 1 + outputs_per_input / output_count_) /
                          (input_edges_[symbols_[symbol].input] - 1 + outputs_per_input);
    alone -= std::log(chance);
    in_context -= std::log((with_symbol[key(before, symbol)] - 1 + context_prior_edges * chance) /
                           (with_input[key(before, symbols_[symbol].input)] - 1 + context_prior_edges));
  }
  return std::clamp(in_context / alone, least_outcome_weight, 1.0);
}

void GraphPrior::refit(std::span<const Context> contexts) {
  double loops = 0.5;
  double edges = 2;
  for (const Symbol& symbol : symbols_) {
    loops += symbol.loops;
    edges += symbol.loops + symbol.moves;
  }
  loop_share_ = loops / edges;
  output_count_ = std::max<double>(2, outputs_.size());
  log_symbol_edges_ = {};
  outcome_weight_ = fit_outcome_weight(contexts);

  std::vector<std::uint32_t> moves(outputs_.size());
  std::ranges::transform(outputs_, moves.begin(), &Output::moves);
  states_per_output_ = fit_concentration(moves, entrance_count_);
  const auto states = std::ranges::count_if(entrances_, [](std::uint32_t count) { return count > 0; });
  new_states_ = fit_concentration({&entrance_count_, 1}, states);
}

}  // namespace assay::evidence
