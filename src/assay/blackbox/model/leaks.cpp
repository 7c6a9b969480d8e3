#include "assay/blackbox/model/leaks.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/blackbox/constants.hpp"
#include "assay/mdp/graph.hpp"
#include "assay/mdp/product.hpp"

namespace assay::blackbox {
namespace {

/// Remembers the last output, or with `sees_outputs` false, nothing.
struct LastOutput : PlainAutomaton {
  const ProductMdp& product;
  bool sees_outputs = false;

  std::uint32_t first(std::size_t start) const {
    return sees_outputs ? product.hypothesis.starts[start].output : 0U;
  }
  std::uint32_t after(std::uint32_t memory, StateId state, std::uint32_t transition) const {
    if (!sees_outputs || product.objective.settled[state]) return 0;
    const Hypothesis::Edge* const edge = product.edge(transition);
    return edge == nullptr ? memory : static_cast<std::uint32_t>(edge->output);
  }
};

/// Works out how far a leak in some choices moves the gain. It spreads the change backwards from them, and so
/// visits only the states from which that is worth going for. A plain induction for each row is far slower.
class Propagation {
 public:
  Propagation(const ProductMdp& product, const Product& lifted, const Play& play, std::uint32_t most_rounds)
      : product_(product),
        lifted_(lifted),
        play_(play),
        is_fixed_(product.crosses()),
        most_rounds_(most_rounds),
        predecessors_(lifted.mdp),
        later_(lifted.mdp.state_count()),
        now_(later_.size()),
        weighed_in_(lifted.mdp.choice_count()) {}

  double extreme() const { return is_fixed_ ? product_.range.lower : product_.range.upper; }
  /// About how many transitions it has visited so far.
  std::size_t work() const { return work_; }

  /// It may stop counting beyond `enough`.
  double shift(std::span<const ChoiceId> leaking, double leak, double enough) {
    clear(now_, shifted_now_);
    clear(later_, shifted_later_);
    if (const auto horizon = product_.objective.horizon) {
      for (std::uint32_t time = *horizon; time-- > 0;) step_back(leaking, leak, time);
      return shift_at_start();
    }
    for (std::uint32_t round = 0; round < most_rounds_; ++round) {
      step_back(leaking, leak, 0);
      double change = 0;
      for (const StateId state : shifted_now_) change = std::max(change, now_[state] - later_[state]);
      if (change <= 1e-4 * std::min(enough, leak) || shift_at_start() > enough) return shift_at_start();
    }
    return most_rounds_ == hidden_state_horizon ? shift_at_start() : enough;
  }

 private:
  static void clear(std::vector<double>& shifts, std::vector<StateId>& shifted) {
    for (const StateId state : shifted) shifts[state] = 0;
    shifted.clear();
  }

  void step_back(std::span<const ChoiceId> leaking, double leak, std::uint32_t time) {
    now_.swap(later_);
    shifted_now_.swap(shifted_later_);
    clear(now_, shifted_now_);
    ++steps_taken_;
    for (const ChoiceId choice : leaking) weigh(choice, leak, time);
    for (const StateId state : shifted_later_) {
      for (const ChoiceId choice : predecessors_.of(state)) weigh(choice, 0, time);
    }
  }

  void weigh(ChoiceId choice, double leak, std::uint32_t time) {
    if (std::exchange(weighed_in_[choice], steps_taken_) == steps_taken_) return;
    const StateId state = predecessors_.owner(choice);
    const StateId below = lifted_.model_state[state];
    const ChoiceId own = lifted_.model_choice[choice];
    if (product_.objective.horizon && product_.depth[below] > time) return;
    if (is_fixed_ && play_.policy.choice(below, time) != own) return;
    const double later = expectation(product_.mdp(), own, play_.values.at(time + 1));
    const double regret =
        is_fixed_ ? 0 : std::max(play_.values.at(time)[below] - product_.reward[own] - later, 0.0);
    const double ahead = expectation(lifted_.mdp, choice, later_.data());
    const double shift = ahead - regret + leak * (std::abs(extreme() - later) - ahead);
    work_ += lifted_.mdp.transitions(choice).size();
    if (shift <= now_[state]) return;
    if (now_[state] == 0) shifted_now_.push_back(state);
    now_[state] = shift;
  }

  double shift_at_start() const {
    double total = 0;
    for (const Start& start : lifted_.starts) total += start.probability * now_[start.state];
    return total;
  }

  const ProductMdp& product_;
  const Product& lifted_;
  const Play& play_;
  bool is_fixed_;
  std::uint32_t most_rounds_;
  Predecessors predecessors_;
  std::vector<double> later_;
  std::vector<double> now_;
  std::vector<StateId> shifted_later_;
  std::vector<StateId> shifted_now_;
  std::vector<std::size_t> weighed_in_;  ///< By choice: the last step that weighed it.
  std::size_t steps_taken_ = 0;
  std::size_t work_ = 0;
};

/// Bets against a leak, with the stakes that would be best if the model were right.
class LeakTest {
 public:
  void add(double count, double score, double variance) {
    if (count == 0) return;
    seen_.push_back({count, score, variance});
    tries_ += count;
    total_variance_ += count * variance;
  }

  double tries() const { return tries_; }
  /// The leak that multiplies the odds of what is already a risk here. Those odds are the scores' variance.
  double leak_for(double odds_factor) const {
    return (odds_factor - 1) * variance() / (1 + odds_factor * variance());
  }

  double evidence_against(double leak) const {
    double evidence = 0;
    for (const Seen& seen : seen_) evidence += seen.count * growth(leak, seen.score, seen.variance);
    return evidence;
  }

  /// What one more try adds on average, if the scores are 1 or their least.
  double evidence_per_try(double leak) const {
    const double risk = variance() / (1 + variance());
    return (1 - risk) * growth(leak, -variance(), variance()) +
           (risk > 0 ? risk * growth(leak, 1, variance()) : 0);
  }

  /// The least leak that the runs rule out, given that they do not rule out `open`.
  double least_closed(double open, double evidence) const {
    double closed = 1;
    while (closed > 1.03 * open && tries_ > 0) {
      const double middle = std::sqrt(open * closed);
      (evidence_against(middle) >= evidence ? closed : open) = middle;
    }
    return closed;
  }

 private:
  struct Seen {
    double count;
    double score;
    double variance;
  };

  double variance() const { return total_variance_ / std::max(tries_, 1.0); }
  static double growth(double leak, double score, double variance) {
    return std::log1p(std::max(leak * (leak - score) / ((leak + variance) * (1 - leak)), -1.0));
  }

  std::vector<Seen> seen_;
  double tries_ = 0;
  double total_variance_ = 0;
};

struct Context {
  OutputId after;
  std::vector<ChoiceId> choices;  ///< Of the lifted product.
  /// Whether other states show that output too. They are also tested together.
  bool is_part = false;
};

/// Those after an output are left out where every run to the row shows that output.
std::vector<Context> contexts_in(const ProductMdp& product, const Product& lifted, bool sees_outputs) {
  std::map<std::pair<ChoiceId, OutputId>, std::vector<ChoiceId>> choices;
  for (const StateId state : lifted.mdp.states()) {
    const auto horizon = product.objective.horizon;
    if (horizon && product.depth[lifted.model_state[state]] >= *horizon) continue;
    for (const ChoiceId choice : lifted.mdp.choices(state)) {
      const ChoiceId row = product.objective.model_choice[lifted.model_choice[choice]];
      if (row.exists())
        choices[{row, sees_outputs ? OutputId(lifted.memory[state]) : OutputId()}].push_back(choice);
    }
  }
  std::vector<std::size_t> contexts_of_row(product.hypothesis.rows.size());
  for (const auto& [key, those] : choices) ++contexts_of_row[key.first];
  std::vector<Context> contexts;
  std::map<std::pair<InputId, OutputId>, std::vector<std::size_t>> parts;
  for (auto& [key, those] : choices) {
    if (sees_outputs && contexts_of_row[key.first] == 1) continue;
    if (sees_outputs) parts[{product.hypothesis.input_of(key.first), key.second}].push_back(contexts.size());
    contexts.push_back({key.second, std::move(those)});
  }
  for (const auto& [key, places] : parts) {
    if (places.size() == 1) continue;
    Context whole{key.second};
    for (const std::size_t place : places) {
      contexts[place].is_part = true;
      whole.choices.append_range(contexts[place].choices);
    }
    contexts.push_back(std::move(whole));
  }
  return contexts;
}

/// By transition of `lifted`, whose states have the product's choices and transitions in the same order.
std::vector<std::uint32_t> counts_in(const ProductMdp& product, const Product& lifted, const Paths& paths) {
  std::vector<std::uint32_t> counts(lifted.mdp.transition_count());
  for (std::size_t run = 0; run < paths.size(); ++run) {
    StateId state = lifted.starts[paths.start_index(run)].state;
    for (const Move& move : paths[run]) {
      const std::uint32_t offset =
          move.transition - product.mdp().first_transition[product.mdp().first_choice[move.from]];
      const std::uint32_t transition = lifted.mdp.first_transition[lifted.mdp.first_choice[state]] + offset;
      ++counts[transition];
      state = lifted.mdp.target[transition];
    }
  }
  return counts;
}

std::vector<OpenRow> open_contexts(const ProductMdp& product, const Paths& paths, const Play& play,
                                   double evidence, bool sees_outputs, Random& random) {
  // Enough open rows to plan a batch on, once the search has visited so many transitions.
  constexpr std::size_t enough_rows = 40;
  constexpr std::size_t enough_work = 5'000'000;
  constexpr std::uint32_t rounds_to_converge = 10'000;

  LastOutput automaton{{}, product, sees_outputs};
  const Product lifted = product_of(product.mdp(), product.objective.starts, automaton);
  const std::vector<std::uint32_t> counts = counts_in(product, lifted, paths);
  Propagation propagation(product, lifted, play, sees_outputs ? hidden_state_horizon : rounds_to_converge);
  const Scores scores(product, play.values, propagation.extreme());
  // A value that touches the threshold must be moved by more than rounding can.
  const double margin = std::max(product.slack(play.gain), 1e-7 * product.span());

  const auto busiest_row = [&](const Context& context) {
    const ChoiceId busiest = std::ranges::max(
        context.choices, {}, [&](ChoiceId choice) { return counts[lifted.mdp.first_transition[choice]]; });
    return product.objective.model_choice[lifted.model_choice[busiest]];
  };

  std::vector<Context> contexts = contexts_in(product, lifted, sees_outputs);
  std::ranges::shuffle(contexts, random);
  std::vector<OpenRow> open;
  for (const Context& context : contexts) {
    if (std::min(open.size(), enough_rows) * propagation.work() > enough_rows * enough_work) break;
    LeakTest test;
    for (const ChoiceId choice : context.choices) {
      for (const std::size_t at : lifted.mdp.transitions(choice))
        test.add(counts[at], scores.of_transition[lifted.model_transition[at]],
                 scores.variance[lifted.model_choice[choice]]);
    }
    const double floor = sees_outputs ? std::max(context.is_part ? least_local_risk : least_hidden_risk,
                                                 test.leak_for(least_odds_factor))
                                      : std::max(product.output_floor(), 1e-9);
    if (test.evidence_against(floor) >= evidence) continue;
    const double leak = test.least_closed(floor, evidence);
    const double shift = propagation.shift(context.choices, leak, 4 * margin);
    if (shift < margin) continue;
    const double critical = std::min(std::max(leak * margin / shift, floor), 0.9);
    const double needed = (evidence - test.evidence_against(critical)) / test.evidence_per_try(critical);
    open.push_back({busiest_row(context), context.after, test.tries(),
                    std::isfinite(needed) ? std::max(needed, 1.0) : test.tries() + 1, shift});
  }
  return open;
}

}  // namespace

std::vector<OpenRow> open_rows(const ProductMdp& product, const Paths& paths, const Play& play,
                               double evidence, Random& random) {
  return open_contexts(product, paths, play, evidence, false, random);
}

std::vector<OpenRow> open_rows_after_outputs(const ProductMdp& product, const Paths& paths, const Play& play,
                                             double evidence, Random& random) {
  return open_contexts(product, paths, play, evidence, true, random);
}

}  // namespace assay::blackbox
